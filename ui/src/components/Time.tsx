import { useEffect, useState } from "react";
import { dateTime, relativeTime } from "../lib/format";

/** Such as "2 hours ago", kept current, with the exact time on hover. */
export function Time({ at }: { at: string }) {
  return <Ticking key={at} at={at} />;
}

function Ticking({ at }: { at: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={dateTime(at)} className="whitespace-nowrap">
      {relativeTime(at, now)}
    </time>
  );
}
