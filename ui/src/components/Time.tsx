import { dateTime, dayAndClock, relativeTime } from "../lib/format";
import { useNow } from "../lib/useNow";

/** Such as "2 hours ago", kept current, with the exact time on hover. */
export function Time({ at }: { at: string }) {
  return <Ticking key={at} at={at} />;
}

function Ticking({ at }: { at: string }) {
  const now = useNow();
  return (
    <time dateTime={at} title={dateTime(at)} className="whitespace-nowrap">
      {relativeTime(at, now)}
    </time>
  );
}

/** A moment ahead by the reader's clock, such as "tomorrow 07:00". */
export function Upcoming({ at }: { at: string }) {
  return (
    <time dateTime={at} title={dateTime(at)} className="whitespace-nowrap">
      {dayAndClock(at, useNow())}
    </time>
  );
}
