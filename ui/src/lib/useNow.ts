import { useEffect, useState } from "react";

const EVERY_MILLISECONDS = 30_000;

/** The time, kept current. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), EVERY_MILLISECONDS);
    return () => clearInterval(timer);
  }, []);
  return now;
}
