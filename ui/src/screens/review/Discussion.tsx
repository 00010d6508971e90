import { MessageSquare } from "lucide-react";
import { Link } from "wouter";
import type { Entry, Review } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Section } from "../../components/Page";
import { CommentForm, Thread } from "../../components/Thread";
import { proposalOf } from "../../lib/events";
import { count } from "../../lib/format";
import { routes } from "../../lib/routes";
import { useSaved } from "../../lib/useSaved";

const ANCHOR = "discussion";

export function Discussion({ review: { proposal, incident, discussion } }: { review: Review }) {
  const [text, setText] = useSaved(`comment on ${incident.id} ${incident.opened_at}`, "");
  const discuss = useAction("discuss", { onDone: () => setText("") });
  const otherRevision = ({ event }: Entry) => {
    const about = proposalOf(event);
    if (!about || about === proposal.id) return null;
    return (
      <>
        {" · "}
        <Link href={routes.review(about)} className="hover:underline">
          on another revision, {about}
        </Link>
      </>
    );
  };
  return (
    <div id={ANCHOR} className="max-w-3xl">
      <Section title="Discussion" detail="Comments and decisions, on every revision">
        <Thread entries={discussion} footnote={otherRevision} />
        <CommentForm
          label="Add a comment"
          name="comment"
          submit="Comment"
          text={text}
          onChange={setText}
          action={discuss}
          onSubmit={() => discuss.mutate({ proposal: proposal.id, text })}
        />
      </Section>
    </div>
  );
}

/** The discussion is at the foot of a long page. */
export function DiscussionButton({ review: { discussion, threads } }: { review: Review }) {
  const comments =
    discussion.filter(({ event }) => event.kind === "commented").length +
    threads.flatMap((it) => it.comments).length;
  const jump = () => {
    const section = document.getElementById(ANCHOR);
    section?.scrollIntoView();
    section?.querySelector("textarea")?.focus({ preventScroll: true });
  };
  return (
    <Button
      variant="quiet"
      icon={MessageSquare}
      title="Comment (C)"
      aria-keyshortcuts="C"
      onClick={jump}
    >
      {comments > 0 ? count(comments, "comment") : "Discuss"}
    </Button>
  );
}
