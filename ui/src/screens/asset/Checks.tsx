import { Plus } from "lucide-react";
import type { AssetPage, CheckResult } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { RuleSourceLabel } from "../../components/RuleSource";
import { ErrorNotice, None } from "../../components/States";
import { Time } from "../../components/Time";
import { withoutCommands } from "../../lib/remedies";
import { CHECK_KIND, CHECK_STATUS } from "../../lib/words";
import { isTunable, RemoveRuleDialog, RuleDialog } from "./RuleDialog";
import { limitOf, onlyMutes, ruleFor, savedAs, toggledMute } from "./rules";

const WORST_FIRST = Object.keys(CHECK_STATUS);
const rank = ({ status }: CheckResult) => WORST_FIRST.indexOf(status);

export function Checks({
  page: { asset, checks, rules, checked_at, metrics },
}: {
  page: AssetPage;
}) {
  const names = metrics.map(({ name }) => name);
  const save = useAction("save_check");
  return (
    <Section
      title="Checks"
      detail={checked_at && <Time at={checked_at} />}
      action={
        <DialogButton
          small
          icon={Plus}
          dialog={(close) => <RuleDialog asset={asset} onClose={close} />}
        >
          Add check…
        </DialogButton>
      }
    >
      <ErrorNotice error={save.error} />
      {checks.length === 0 ? (
        <None>
          Not checked yet. A table is watched when it feeds a dashboard or a metric, or has a check
          of its own.
        </None>
      ) : (
        <Rows items={checks.toSorted((a, b) => rank(a) - rank(b))} first={6}>
          {(check) => {
            const rule = ruleFor(check, names);
            const saved = savedAs(rule, rules);
            return (
              // Keyed, or a dialog left open while the rows reorder would save to another check.
              <div key={check.id} className="row items-start py-1.5">
                <span className="flex w-23 shrink-0 pt-0.5">
                  <Badge {...CHECK_STATUS[check.status]} />
                </span>
                <span className="w-24 shrink-0 pt-0.5 text-muted">{CHECK_KIND[check.kind]}</span>
                <div className="mr-auto min-w-0 pt-0.5">
                  <p>
                    {check.status === "unknown" ? (
                      <Prose text={withoutCommands(check.summary)} />
                    ) : (
                      check.summary
                    )}
                  </p>
                  {saved && (
                    <p className="flex flex-wrap gap-x-2 text-xs text-muted">
                      {limitOf(saved)} <RuleSourceLabel source={saved.source} />
                    </p>
                  )}
                </div>
                {saved && !onlyMutes(saved) && (
                  <DialogButton
                    small
                    variant="quiet"
                    dialog={(close) => <RemoveRuleDialog rule={rule} onClose={close} />}
                  >
                    Remove…
                  </DialogButton>
                )}
                {isTunable(check.kind) && (
                  <DialogButton
                    small
                    variant="quiet"
                    dialog={(close) => (
                      <RuleDialog
                        asset={asset}
                        existing={saved && !onlyMutes(saved) ? saved : { ...rule, mute: false }}
                        onClose={close}
                      />
                    )}
                  >
                    Tune…
                  </DialogButton>
                )}
                {check.kind !== "scan" && (
                  <Button
                    small
                    variant="quiet"
                    disabled={save.isPending}
                    onClick={() => save.mutate({ rule: toggledMute(check, rules, names) })}
                  >
                    {rule.mute ? "Unmute" : "Mute"}
                  </Button>
                )}
              </div>
            );
          }}
        </Rows>
      )}
    </Section>
  );
}
