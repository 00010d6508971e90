import { useEffect, useEffectEvent, useState } from "react";
import type { Review } from "../../api/bindings";
import { useSaved } from "../../lib/useSaved";

export type LastLook = { proposal: string; created_at: string; at: string };

/** The newest revision that this person had opened before this visit, and when. */
export function useLastLook({ incident, proposal: { id, created_at } }: Review): LastLook | null {
  const [saved, save] = useSaved<LastLook | null>(
    `look ${incident.id} ${incident.opened_at}`,
    null,
  );
  const [before] = useState(saved);
  const remember = useEffectEvent(() => {
    const isOlder = saved && Date.parse(saved.created_at) > Date.parse(created_at);
    if (!isOlder) save({ proposal: id, created_at, at: new Date().toISOString() });
  });
  useEffect(() => remember(), [id]);
  return before;
}
