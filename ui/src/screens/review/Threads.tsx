// Comments on the lines of a diff.

import type { LineRef, LineThread, Review } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { CommentForm } from "../../components/Thread";
import { Time } from "../../components/Time";
import { count } from "../../lib/format";
import { useSaved } from "../../lib/useSaved";
import { useWorkspace } from "../../lib/workspace";

type NewProps = {
  proposal: string;
  line: LineRef;
  text: string;
  onChange: (text: string | undefined) => void;
};

/** An undefined text closes it. */
export function NewThread({ proposal, line, text, onChange }: NewProps) {
  const discuss = useAction("discuss", { onDone: () => onChange(undefined) });
  return (
    <div className="card p-2.5">
      <CommentForm
        label={`Comment on line ${line.number}`}
        name="line-comment"
        submit="Comment"
        autoFocus={text === ""}
        text={text}
        onChange={onChange}
        action={discuss}
        onSubmit={() => discuss.mutate({ proposal, text, line })}
        beside={
          <Button variant="quiet" onClick={() => onChange(undefined)}>
            {text.trim() ? "Discard" : "Cancel"}
          </Button>
        }
      />
    </div>
  );
}

type Props = { proposal: string; thread: LineThread; seenAt?: string };

export function ThreadCard({ proposal, thread: { id, comments, resolved_by }, seenAt }: Props) {
  const [text, setText] = useSaved<string | null>(`reply ${id}`, null);
  const reply = useAction("discuss", { onDone: () => setText(null) });
  const resolve = useAction("resolve_thread", { alerts: true });
  const toggle = (
    <Button
      small
      busy={resolve.isPending}
      onClick={() => resolve.mutate({ proposal, thread: id, is_resolved: !resolved_by })}
    >
      {resolved_by ? "Reopen" : "Resolve"}
    </Button>
  );
  const said = comments.map(({ actor, at, summary }, place) => (
    <div key={place}>
      <p className="flex items-center gap-1.5 text-xs text-muted">
        <span className="font-medium text-ink">{actor}</span> <Time at={at} />
        {seenAt && Date.parse(at) > Date.parse(seenAt) && <NewBadge actor={actor} />}
      </p>
      <p className="whitespace-pre-line">{summary}</p>
    </div>
  ));
  if (resolved_by) {
    return (
      <div
        role="group"
        aria-label="Resolved thread"
        className="flex items-start justify-between gap-2 card px-2.5 py-1.5 *:first:pt-0.5"
      >
        <Disclosure label={`${count(comments.length, "comment")}, resolved by ${resolved_by}`}>
          {said}
        </Disclosure>
        {toggle}
      </div>
    );
  }
  return (
    <div role="group" aria-label="Thread" className="space-y-2 card p-2.5">
      {said}
      {text === null ? (
        <div className="flex gap-1.5">
          <Button small onClick={() => setText("")}>
            Reply
          </Button>
          {toggle}
        </div>
      ) : (
        <CommentForm
          label="Reply"
          name="reply"
          submit="Reply"
          autoFocus={text === ""}
          text={text}
          onChange={setText}
          action={reply}
          onSubmit={() => reply.mutate({ proposal, text, thread: id })}
          beside={
            <Button variant="quiet" onClick={() => setText(null)}>
              {text.trim() ? "Discard" : "Cancel"}
            </Button>
          }
        />
      )}
    </div>
  );
}

function NewBadge({ actor }: { actor: string }) {
  return actor !== useWorkspace().me?.name && <Badge text="New" tone="accent" />;
}

/** Threads whose lines this revision no longer has. */
export function OutdatedThreads({
  review: { proposal, threads },
  seenAt,
}: {
  review: Review;
  seenAt?: string;
}) {
  const outdated = threads.filter(({ number }) => number === null);
  if (outdated.length === 0) return null;
  return (
    <Section title="Threads on earlier revisions" detail="Their lines have changed since">
      {outdated.map((thread) => (
        <div key={thread.id} className="max-w-3xl space-y-1 rounded-lg border bg-sunken p-2">
          <p className="truncate px-1 font-mono text-xs text-muted">
            {thread.line.path}:{thread.line.number}{" "}
            <span className="ml-2 text-ink">{thread.line.text}</span>
          </p>
          <ThreadCard proposal={proposal.id} thread={thread} seenAt={seenAt} />
        </div>
      ))}
    </Section>
  );
}
