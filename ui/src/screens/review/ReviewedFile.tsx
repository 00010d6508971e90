import type { DiffSide, FileView, Review } from "../../api/bindings";
import { Badge } from "../../components/Badge";
import { Checkbox } from "../../components/Fields";
import { FileDiff } from "../../components/FileDiff";
import { count } from "../../lib/format";
import { useSaved } from "../../lib/useSaved";
import { NewThread, ThreadCard } from "./Threads";

type Props = { review: Review; file: FileView; seenAt?: string };

/** A file of the diff, with its threads and the mark that it has been read. */
export function ReviewedFile({
  review: { proposal, incident, threads, terms },
  file,
  seenAt,
}: Props) {
  const { path } = file;
  // The mark holds for this text, in any revision.
  const signed = terms?.files.find((it) => it.path === path);
  const text = `${signed?.before} ${signed?.after}`;
  const [viewed, setViewed] = useSaved(`viewed ${incident.id} ${incident.opened_at} ${path}`, "");
  const [begun, setBegun] = useSaved<Record<string, string | undefined>>(
    `lines ${proposal.digest} ${path}`,
    {},
  );
  const own = threads.filter(({ line, number }) => line.path === path && number !== null);
  const open = own.filter(({ resolved_by }) => !resolved_by).length;
  const write = (place: string, text: string | undefined) => setBegun({ ...begun, [place]: text });
  const below = (side: DiffSide, number: number) => {
    const place = `${side} ${number}`;
    const here = own.filter((it) => it.line.side === side && it.number === number);
    const shown = here.map((thread) => (
      <ThreadCard key={thread.id} proposal={proposal.id} thread={thread} seenAt={seenAt} />
    ));
    const draft = begun[place];
    if (draft === undefined) return shown;
    return [
      ...shown,
      <NewThread
        key="new"
        proposal={proposal.id}
        line={{ path, side, number }}
        text={draft}
        onChange={(text) => write(place, text)}
      />,
    ];
  };
  return (
    <FileDiff
      file={file}
      isFolded={viewed === text}
      notes={{
        below,
        onComment: (side, number) => write(`${side} ${number}`, begun[`${side} ${number}`] ?? ""),
      }}
      action={
        <span className="ml-2 flex items-center gap-3 font-sans">
          {open > 0 && <Badge text={count(open, "open thread")} tone="warn" />}
          <Checkbox value={viewed === text} onChange={(isOn) => setViewed(isOn ? text : "")}>
            Viewed
          </Checkbox>
        </span>
      }
    />
  );
}
