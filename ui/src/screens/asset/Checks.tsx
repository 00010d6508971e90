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
import { CHECK_KIND, CHECK_STATUS } from "../../lib/words";
import { isTunable, RuleDialog } from "./RuleDialog";
import { ruleFor, savedAs, toggledMute } from "./rules";

const WORST_FIRST = Object.keys(CHECK_STATUS);
const rank = ({ status }: CheckResult) => WORST_FIRST.indexOf(status);

export function Checks({ page: { asset, checks, rules, checked_at } }: { page: AssetPage }) {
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
            const rule = ruleFor(check);
            const saved = savedAs(rule, rules);
            return (
              // Keyed, or a dialog left open while the rows reorder would save to another check.
              <div key={check.id} className="row items-start py-1.5">
                <span className="flex w-23 shrink-0 pt-0.5">
                  <Badge {...CHECK_STATUS[check.status]} />
                </span>
                <span className="w-24 shrink-0 pt-0.5 text-muted">{CHECK_KIND[check.kind]}</span>
                <span className="mr-auto pt-0.5 wrap-anywhere">
                  {check.status === "unknown" ? <Prose text={check.summary} /> : check.summary}
                </span>
                {saved && (
                  <span className="pt-1">
                    <RuleSourceLabel source={saved.source} />
                  </span>
                )}
                {isTunable(check.kind) && (
                  <DialogButton
                    small
                    variant="quiet"
                    dialog={(close) => (
                      <RuleDialog asset={asset} existing={saved ?? rule} onClose={close} />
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
                    onClick={() => save.mutate({ rule: toggledMute(check, rules) })}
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
