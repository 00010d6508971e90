import clsx from "clsx";
import { useState } from "react";
import type { Entry, Event } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Dot } from "../../components/Badge";
import { Button } from "../../components/Button";
import { TextArea } from "../../components/Fields";
import { Section } from "../../components/Page";
import { ErrorNotice } from "../../components/States";
import { Time } from "../../components/Time";
import type { Tone } from "../../lib/words";

function toneOf(event: Event): Tone {
  switch (event.kind) {
    case "opened":
    case "rejected":
      return "bad";
    case "rerun_finished":
      return event.succeeded ? "good" : "bad";
    case "verified":
      return event.passed ? "good" : "bad";
    case "approved":
      return "accent";
    case "receipt_issued":
    case "closed":
      return "good";
    default:
      return "neutral";
  }
}

export function Timeline({ incident, entries }: { incident: string; entries: Entry[] }) {
  const [text, setText] = useState("");
  const comment = useAction("comment", { onDone: () => setText("") });
  return (
    <Section title="Timeline">
      <ol>
        {entries.map(({ at, actor, summary, event }, index) => (
          <li key={index} className="group flex gap-3">
            <div className="flex flex-col items-center gap-1.5 pt-1.5">
              <Dot text={event.kind.replaceAll("_", " ")} tone={toneOf(event)} />
              <span className="w-px flex-1 bg-line group-last:hidden" />
            </div>
            <div className="min-w-0 flex-1 pb-3">
              <p
                className={clsx(
                  "wrap-anywhere whitespace-pre-line",
                  event.kind === "commented" && "mb-1 card px-3 py-2",
                )}
              >
                {summary}
              </p>
              <p className="text-xs text-faint">
                {actor} · <Time at={at} />
              </p>
            </div>
          </li>
        ))}
      </ol>
      <form
        className="space-y-2"
        onSubmit={(event) => {
          event.preventDefault();
          comment.mutate({ incident, text });
        }}
      >
        <TextArea label="Note" name="note" rows={2} value={text} onChange={setText} />
        <Button type="submit" busy={comment.isPending} disabled={!text.trim()}>
          Add note
        </Button>
      </form>
      <ErrorNotice error={comment.error} />
    </Section>
  );
}
