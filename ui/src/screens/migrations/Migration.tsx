import { ArrowRight, Equal } from "lucide-react";
import type { MigrationView, WaveView } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Rows } from "../../components/Disclosure";
import { JobProgress } from "../../components/JobProgress";
import { Section } from "../../components/Page";
import { ProposalLink } from "../../components/ProposalLink";
import { Caveats, ErrorNotice, Notice } from "../../components/States";
import { Time } from "../../components/Time";
import { count, number } from "../../lib/format";
import { useHasWarehouse } from "../../lib/workspace";
import { isStalled, matching, worstFirst } from "./progress";
import { Sources } from "./Sources";
import { TableRow } from "./TableRow";
import { JOB, useCheckParity } from "./useParity";

export function Migration({ migration }: { migration: MigrationView }) {
  const { id, from, to, planned_at, waves, sources, caveats } = migration;
  const hasWarehouse = useHasWarehouse();
  const check = useCheckParity();
  const advance = useAction("advance_migration", { job: "Proposing what is next" });
  const done = waves.filter(({ is_done }) => is_done).length;
  const cleared = sources.filter(({ is_cleared }) => is_cleared).length;
  return (
    <>
      <div className="flex items-start gap-4">
        <div className="mr-auto min-w-0">
          <h2 className="text-base font-semibold wrap-anywhere">
            {from} <ArrowRight role="img" aria-label="to" className="inline text-faint" /> {to}
          </h2>
          <p className="text-muted">
            {done} of {count(waves.length, "wave")} done
            {sources.length > 0 &&
              ` · ${number(cleared)} of ${count(sources.length, "BI source")} cleared`}{" "}
            · {id}, planned <Time at={planned_at} />
          </p>
        </div>
        {hasWarehouse && (
          <Button
            variant="primary"
            icon={Equal}
            title="Compares the tables of every wave that has been proposed"
            busy={check.isRunning}
            onClick={() => check.mutate({ migration: id })}
          >
            Check parity
          </Button>
        )}
      </div>
      <JobProgress only={JOB} />
      <ErrorNotice error={check.error} />
      <ErrorNotice error={advance.error} />
      {isStalled(migration) && (
        <Notice
          tone="accent"
          title="A wave or a clearance is due, and has no open proposal"
          action={
            hasWarehouse && (
              <Button busy={advance.isPending} onClick={() => advance.mutate({ migration: id })}>
                Propose what is next
              </Button>
            )
          }
        >
          What was turned down or has expired is proposed again only when you ask.
        </Notice>
      )}
      <Caveats items={caveats} />
      {waves.map((wave) => (
        <Wave key={wave.number} migration={migration} wave={wave} />
      ))}
      <Sources migration={migration} />
    </>
  );
}

function Wave({ migration, wave }: { migration: MigrationView; wave: WaveView }) {
  const { tables, proposal } = wave;
  const size = count(tables.length, "table");
  return (
    <Section
      title={`Wave ${wave.number}`}
      detail={proposal ? `${number(matching(wave))} of ${size} the same` : size}
      action={
        proposal ? (
          <ProposalLink proposal={proposal} whenDone="View the wave" />
        ) : (
          wave.number > 1 && (
            <span className="shrink-0 text-xs text-muted">Follows wave {wave.number - 1}</span>
          )
        )
      }
    >
      <Rows items={worstFirst(tables)}>
        {(table) => <TableRow key={table.asset} migration={migration} table={table} />}
      </Rows>
    </Section>
  );
}
