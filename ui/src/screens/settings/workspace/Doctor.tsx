import { useMutation } from "@tanstack/react-query";
import type { Fitness } from "../../../api/bindings";
import { revealLog } from "../../../api/bridge";
import { useAction } from "../../../api/hooks";
import { Dot } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { Section } from "../../../components/Page";
import { Prose } from "../../../components/Prose";
import { ErrorNotice } from "../../../components/States";
import type { Label } from "../../../lib/words";
import { SettingRow } from "../SettingRow";

const FITNESS: Record<Fitness, Label> = {
  fine: { text: "Fine", tone: "good" },
  limited: { text: "Limited", tone: "warn" },
  broken: { text: "Broken", tone: "bad" },
};

/** It logs in to each connection, so it runs only when asked. */
export function Doctor() {
  const doctor = useAction("doctor", { job: "Examining this computer" });
  const reveal = useMutation({ mutationFn: revealLog, meta: { areas: [] } });
  return (
    <Section title="This computer">
      <div className="rows">
        <SettingRow
          title="Does it have what Countersign needs?"
          action={
            <Button busy={doctor.isPending} onClick={() => doctor.mutate({})}>
              Examine
            </Button>
          }
        >
          Tries the keychain, git, dbt, the ledger and each connection. It sends no message.
        </SettingRow>
        {doctor.data?.map(({ subject, fitness, detail, hint }, index) => (
          <div key={index} className="flex items-baseline gap-3 px-4 py-2 wrap-anywhere">
            <Dot {...FITNESS[fitness]} />
            <span className="w-44 shrink-0 font-medium">{subject}</span>
            <div className="min-w-0 flex-1">
              <Prose text={detail} />
              {hint && (
                <p className="text-muted">
                  <Prose text={hint} />
                </p>
              )}
            </div>
          </div>
        ))}
        <SettingRow
          title="Log"
          action={<Button onClick={() => reveal.mutate()}>Show the log</Button>}
        >
          What Countersign did on this computer in the last 14 days. It holds no secrets or rows.
        </SettingRow>
      </div>
      <ErrorNotice error={doctor.error ?? reveal.error} />
    </Section>
  );
}
