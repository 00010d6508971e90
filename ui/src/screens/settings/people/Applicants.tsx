import type { Team } from "../../../api/bindings";
import { useAction } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { DialogButton } from "../../../components/DialogButton";
import { Section } from "../../../components/Page";
import { ErrorNotice } from "../../../components/States";
import { Time } from "../../../components/Time";
import { isAdmin } from "../../../lib/rights";
import { SettingRow } from "../SettingRow";
import { AdmitDialog } from "./AdmitDialog";

export function Applicants({ team }: { team: Team }) {
  const decline = useAction("decline");
  return (
    <Section title="Asking to join" detail="An admin signs each one in">
      <div className="rows">
        {team.people.applicants.map((applicant) => {
          const { fingerprint, since } = applicant.key;
          return (
            <SettingRow
              key={fingerprint}
              title={applicant.name}
              action={
                isAdmin(team) && (
                  <>
                    <Button
                      variant="quiet"
                      disabled={decline.isPending}
                      onClick={() => decline.mutate({ fingerprint })}
                    >
                      Decline
                    </Button>
                    <DialogButton
                      variant="primary"
                      data-row
                      dialog={(close) => (
                        <AdmitDialog team={team} applicant={applicant} onClose={close} />
                      )}
                    >
                      Admit…
                    </DialogButton>
                  </>
                )
              }
            >
              Asked <Time at={since} />, with the key{" "}
              <span className="font-mono text-xs">{fingerprint}</span>
            </SettingRow>
          );
        })}
      </div>
      <ErrorNotice error={decline.error} />
    </Section>
  );
}
