import { Link2, Search, Trash } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { AddNote, AssetSummary, Problem, ProblemKind } from "../../api/bindings";
import { useAction, useRead } from "../../api/hooks";
import { useForEach } from "../../api/useForEach";
import { holdsRows } from "../../components/AssetSearch";
import { AssetsField } from "../../components/AssetsField";
import { Button, CopyButton } from "../../components/Button";
import { DialogButton } from "../../components/DialogButton";
import { Disclosure, Rows } from "../../components/Disclosure";
import { FormDialog } from "../../components/Modal";
import { Page, Section } from "../../components/Page";
import { Prose } from "../../components/Prose";
import { Empty, ErrorNotice, Loaded } from "../../components/States";
import { count, number } from "../../lib/format";
import { withoutCommands } from "../../lib/remedies";
import { routes } from "../../lib/routes";
import { useWorkspace } from "../../lib/workspace";
import { CompileButton } from "../settings/workspace/Dbt";

const GROUPS: Record<ProblemKind, string> = {
  unresolved_link: "Links that lead nowhere",
  unreadable: "Files that could not be read",
  not_compiled: "Models without compiled SQL",
  untraced_columns: "Columns that could not be traced",
};

export default function LinksScreen() {
  return (
    <Page title="Unresolved links">
      <Loaded read={useRead("problems", {})}>
        {(problems) =>
          problems.length === 0 ? (
            <Empty icon={Link2} title="Everything is tied together">
              Anything in your dbt or BI files that cannot be read or linked is listed here, so that
              no lineage is lost in silence.
            </Empty>
          ) : (
            Object.entries(GROUPS).map(([kind, title]) => (
              <Group
                key={kind}
                title={title}
                problems={problems.filter((one) => one.kind === kind)}
              />
            ))
          )
        }
      </Loaded>
      <SkippedFiles />
    </Page>
  );
}

function SkippedFiles() {
  const skipped = useRead("skipped_files", {}).data ?? [];
  if (skipped.length === 0) return null;
  return (
    <Section title="Files that were passed over" detail="They read no table">
      {skipped.map(({ reason, paths }) => (
        <Disclosure key={reason} label={`${count(paths.length, "file")}: ${reason}`}>
          <Rows items={paths}>
            {(path) => <p className="row font-mono text-xs wrap-anywhere">{path}</p>}
          </Rows>
        </Disclosure>
      ))}
    </Section>
  );
}

function Group({ title, problems }: { title: string; problems: Problem[] }) {
  const { dbt_project, is_reviewer } = useWorkspace();
  if (problems.length === 0) return null;
  const canCompile = dbt_project && !is_reviewer && problems[0]?.kind === "not_compiled";
  return (
    <Section
      title={title}
      detail={number(problems.length)}
      action={canCompile && <CompileButton small />}
    >
      <Rows items={problems} first={20}>
        {(problem) => <ProblemRow key={problem.message} problem={problem} />}
      </Rows>
    </Section>
  );
}

function ProblemRow({ problem }: { problem: Problem }) {
  const { kind, asset, path, message, hint } = problem;
  return (
    <div className="space-y-1.5 px-4 py-3 wrap-anywhere">
      <p className="font-medium">
        <Prose text={message} />
      </p>
      <p className="text-muted">
        <Prose text={withoutCommands(hint)} />
      </p>
      <div className="flex items-center gap-3 text-xs">
        {asset && (
          <Link href={routes.asset(asset)} data-row className="link">
            Open the asset
          </Link>
        )}
        <span className="mr-auto font-mono text-faint">{path}</span>
        {path && kind !== "unresolved_link" && <CopyButton text={path} label="Copy path" />}
      </div>
      {problem.orphan && <RemoveOrphan note={problem.orphan} />}
      {kind === "unresolved_link" && asset && <Fix asset={asset} problem={problem} />}
    </div>
  );
}

/** The answer is kept as a note on the asset, which outlives every re-import. */
function Fix({ asset, problem }: { asset: string; problem: Problem }) {
  const note = useAction("add_note");
  const resolve = (parent: string) =>
    note.mutate({ asset, body: { kind: "reads", parent, mends: problem.message } });
  return (
    <>
      <div className="flex flex-wrap items-center gap-2 text-xs">
        <span className="text-muted">It reads</span>
        {problem.candidates.map((id) => (
          <Button key={id} small icon={Link2} disabled={note.isPending} onClick={() => resolve(id)}>
            {id}
          </Button>
        ))}
        <DialogButton
          small
          icon={Search}
          dialog={(close) => <TablesDialog asset={asset} problem={problem} onClose={close} />}
        >
          {problem.candidates.length > 0 ? "Other tables…" : "Choose the tables…"}
        </DialogButton>
      </div>
      <ErrorNotice error={note.error} />
    </>
  );
}

function TablesDialog({
  asset,
  problem,
  onClose,
}: {
  asset: string;
  problem: Problem;
  onClose: () => void;
}) {
  const [tables, setTables] = useState<AssetSummary[]>([]);
  const note = useForEach("add_note", onClose);
  // Only the last note clears the problem, so it stays if one before is refused.
  const noteOf = ({ id }: AssetSummary, place: number): AddNote => ({
    asset,
    body: { kind: "reads", parent: id, mends: place === tables.length - 1 ? problem.message : "" },
  });
  return (
    <FormDialog
      title="What does it read?"
      description={problem.message}
      submit="These are all"
      action={note}
      disabled={tables.length === 0}
      onClose={onClose}
      onSubmit={() => note.start(tables.map(noteOf))}
    >
      <AssetsField
        label="Tables"
        help="Add every table behind this link. A fault in one that is left out is not seen to reach it."
        only={holdsRows}
        value={tables}
        onChange={setTables}
      />
    </FormDialog>
  );
}

function RemoveOrphan({ note }: { note: string }) {
  const remove = useAction("remove_note");
  return (
    <DialogButton
      small
      icon={Trash}
      dialog={(close) => (
        <FormDialog
          title="Remove this note?"
          submit="Remove"
          danger
          readFirst
          action={remove}
          onClose={close}
          onSubmit={() => remove.mutate({ note })}
        >
          <p>If its asset comes back, it has to be recorded again.</p>
        </FormDialog>
      )}
    >
      Remove the note…
    </DialogButton>
  );
}
