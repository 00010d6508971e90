// What holds the workspace or this person back, above the incidents.

import { Link } from "wouter";
import type { Problem } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { buttonClass } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Notice } from "../../components/States";
import { deferred } from "../../lib/deferred";
import { count, listed } from "../../lib/format";
import { isAdmin, myName } from "../../lib/rights";
import { routes } from "../../lib/routes";
import { settingsTab } from "../../lib/settingsTabs";
import { useWorkspace } from "../../lib/workspace";
import { standingText } from "../settings/people/standing";

const AdmitDialog = deferred(
  async () => (await import("../settings/people/AdmitDialog")).AdmitDialog,
);
const ChooseDbtButton = deferred(
  async () => (await import("../settings/workspace/Dbt")).ChooseDbtButton,
);
const CompileButton = deferred(
  async () => (await import("../settings/workspace/Dbt")).CompileButton,
);

export function Notices() {
  const problems = useRead("problems", {}).data ?? [];
  const { dbt_project, is_reviewer, is_unfinished_demo } = useWorkspace();
  if (is_unfinished_demo) return null;
  const runsDbt = dbt_project !== null && !is_reviewer;
  const isManifest = ({ kind, path, message }: Problem) =>
    runsDbt && kind === "unreadable" && `${path} ${message}`.includes("manifest.json");
  return (
    <>
      {runsDbt && <Dbt lacksManifest={problems.some(isManifest)} />}
      <Unreadable unread={problems.filter((it) => it.kind === "unreadable" && !isManifest(it))} />
      <FailingConnections />
      <Joining />
    </>
  );
}

function Dbt({ lacksManifest }: { lacksManifest: boolean }) {
  const { dbt_program } = useWorkspace();
  if (!dbt_program) {
    return (
      <Notice tone="warn" title="dbt was not found on this computer" action={<ChooseDbtButton />}>
        {lacksManifest
          ? "Your models cannot be read until it has compiled them."
          : "Checks work without it, but no fix can be rehearsed or rerun."}
      </Notice>
    );
  }
  if (!lacksManifest) return null;
  return (
    <Notice tone="warn" title="Your dbt models could not be read" action={<CompileButton />}>
      The project has no manifest that can be read. Compiling writes one, and builds no model.
    </Notice>
  );
}

/** A quiet inbox must not pass for good news while part of the project is missing from the graph. */
function Unreadable({ unread }: { unread: Problem[] }) {
  if (unread.length === 0) return null;
  return (
    <Notice
      tone="warn"
      title="Part of this project could not be read"
      action={
        <Link href={routes.links} className={buttonClass()}>
          See why
        </Link>
      }
    >
      {unread.length === 1 ? unread[0]?.hint : `${count(unread.length, "file")} are affected.`}
    </Notice>
  );
}

function FailingConnections() {
  const names = useWorkspace().failing_connections;
  if (names.length === 0) return null;
  return (
    <Notice
      tone="neutral"
      action={
        <Link href={settingsTab("connections")} className="shrink-0 link">
          See why
        </Link>
      }
    >
      {names.length === 1
        ? `The connection ${listed(names)} needs attention.`
        : `The connections ${listed(names)} need attention.`}
    </Notice>
  );
}

function Joining() {
  const team = useRead("team", {}).data;
  if (!team?.root) return null;
  if (isAdmin(team)) {
    return team.people.applicants.map((applicant) => (
      <Notice
        key={applicant.key.fingerprint}
        tone="accent"
        title={`${applicant.name} asks to join`}
        action={
          <DialogButton
            dialog={(close) => <AdmitDialog team={team} applicant={applicant} onClose={close} />}
          >
            Admit…
          </DialogButton>
        }
      >
        They cannot sign until an admin admits them.
      </Notice>
    ));
  }
  if (myName(team)) return null;
  const hasAsked = team.me?.standing === "applicant";
  return (
    <Notice
      tone="accent"
      title={
        team.me?.standing === "declined"
          ? "Your request to join was turned down"
          : "You cannot sign yet"
      }
      action={
        <Link href={settingsTab("people")} className={buttonClass()}>
          {hasAsked ? "Show my fingerprint" : "Set up signing"}
        </Link>
      }
    >
      {hasAsked
        ? "An admin compares your fingerprint with you, and admits you."
        : standingText(team)}
    </Notice>
  );
}
