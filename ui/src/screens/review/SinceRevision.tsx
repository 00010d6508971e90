import { Link } from "wouter";
import type { Since } from "../../api/bindings";
import { buttonClass } from "../../components/Button";
import { FileDiff } from "../../components/FileDiff";
import { Bullets, Section } from "../../components/Page";
import { Notice } from "../../components/States";
import { count, listed } from "../../lib/format";
import { routes } from "../../lib/routes";

/** Why there is a new revision at all. It is a warning only while it can still sway a signer. */
export function Replaces({ since, isOpen }: { since: Since; isOpen: boolean }) {
  const outcome = since.voided.length > 0 ? ", whose signatures no longer count" : "";
  return (
    <Notice tone={isOpen ? "warn" : "neutral"} title={`This replaces ${since.proposal}${outcome}`}>
      {since.reason}
    </Notice>
  );
}

export function SinceRevision({ since, title }: { since: Since; title: string }) {
  const { files, rerun_changed, voided } = since;
  const signers = voided.map(({ by }) => by.name);
  const edits =
    files.length > 0
      ? `${count(files.length, "file differs", "files differ")}: ${since.proposal} is on the left, and this one on the right.`
      : "The files are the same.";
  const voiding = `${listed(signers)} signed ${since.proposal}. ${signers.length === 1 ? "That signature is" : "Those signatures are"} void.`;
  return (
    <Section
      title={title}
      action={
        <Link href={routes.review(since.proposal)} className={buttonClass("plain", true)}>
          Open {since.proposal}
        </Link>
      }
    >
      <Bullets
        items={[
          ...(signers.length > 0 ? [voiding] : []),
          rerun_changed ? "The rerun has changed, so read it again." : "The rerun is the same.",
          edits,
        ]}
      />
      {files.map((file) => (
        <FileDiff key={file.path} file={file} />
      ))}
    </Section>
  );
}
