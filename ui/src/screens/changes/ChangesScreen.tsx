import { GitCompareArrows } from "lucide-react";
import { Link } from "wouter";
import type { Branches } from "../../api/bindings";
import { useRead } from "../../api/hooks";
import { buttonClass } from "../../components/Button";
import { JobProgress } from "../../components/JobProgress";
import { Page } from "../../components/Page";
import { Empty, ErrorNotice, Loaded, Notice } from "../../components/States";
import { settingsTab } from "../../lib/settingsTabs";
import { useWorkspace } from "../../lib/workspace";
import { choiceOf, isChosen } from "./choice";
import { Picker } from "./Picker";
import { Report } from "./Report";
import { JOB, useLastReview } from "./useLastReview";

export default function ChangesScreen() {
  const { is_reviewer, dbt_project } = useWorkspace();
  if (!is_reviewer && dbt_project !== null) return <Reviewing />;
  return (
    <Page title="Changes">
      <Empty
        icon={GitCompareArrows}
        title="This needs a dbt checkout"
        action={
          !is_reviewer && (
            <Link href={settingsTab("workspace")} className={buttonClass()}>
              Choose the project
            </Link>
          )
        }
      >
        {is_reviewer
          ? "This is a reviewer’s machine. A branch is reviewed on one that has dbt and the warehouse."
          : "A branch is reviewed in a git checkout of the dbt project."}
      </Empty>
    </Page>
  );
}

function Reviewing() {
  const read = useRead("branches", { project: useLastReview().picked.project || null });
  return (
    <Page wide title="Changes" pinned={read.data && <Picker branches={read.data} />}>
      <Loaded read={read}>{(branches) => <Body branches={branches} />}</Loaded>
    </Page>
  );
}

function Body({ branches }: { branches: Branches }) {
  const { picked, isPending, error, finished } = useLastReview();
  if (isPending) {
    return (
      <div className="mx-auto max-w-sm space-y-3 py-20 text-center">
        <JobProgress only={JOB} />
        <p className="text-muted">It carries on if you go to another screen.</p>
      </div>
    );
  }
  if (error) return <ErrorNotice error={error} />;
  if (finished) {
    return (
      <>
        {!isChosen(finished.request, choiceOf(picked, branches)) && (
          <Notice tone="neutral">
            This is the last review, and not one of what is picked above.
          </Notice>
        )}
        <Report key={finished.at} {...finished} />
      </>
    );
  }
  return (
    <Empty icon={GitCompareArrows} title="See what a change breaks before it is merged">
      Both sides are compiled in scratch copies, and compared with read-only queries. Your checkout
      and your warehouse stay as they are.
    </Empty>
  );
}
