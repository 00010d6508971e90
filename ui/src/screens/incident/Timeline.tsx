import { Link } from "wouter";
import type { Entry } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { buttonClass } from "../../components/Button";
import { Section } from "../../components/Page";
import { CommentForm, Thread } from "../../components/Thread";
import { proposalOf } from "../../lib/events";
import { routes } from "../../lib/routes";
import { useSaved } from "../../lib/useSaved";

export function Timeline({ incident, entries }: { incident: string; entries: Entry[] }) {
  const [text, setText] = useSaved(`note on ${incident} ${entries[0]?.at}`, "");
  const comment = useAction("comment", { onDone: () => setText("") });
  return (
    <Section
      title="Timeline"
      action={
        <Link href={routes.auditOf({ incident })} className={buttonClass("quiet", true)}>
          Show in Audit
        </Link>
      }
    >
      <Thread entries={entries} footnote={linkToProposal} />
      <CommentForm
        label="Note"
        name="note"
        submit="Add note"
        text={text}
        onChange={setText}
        action={comment}
        onSubmit={() => comment.mutate({ incident, text })}
      />
    </Section>
  );
}

function linkToProposal({ event }: Entry) {
  const proposal = proposalOf(event);
  if (!proposal) return null;
  return (
    <>
      {" · "}
      <Link href={routes.review(proposal)} className="whitespace-nowrap hover:underline">
        {proposal}
      </Link>
    </>
  );
}
