import { OctagonPause } from "lucide-react";
import { useState } from "react";
import { deferred } from "../lib/deferred";
import { useWorkspace } from "../lib/workspace";

const StopDialog = deferred(async () => (await import("./StopDialog")).StopDialog);

export function StopButton() {
  const isPaused = useWorkspace().stop !== null;
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        aria-haspopup="dialog"
        disabled={isPaused}
        onClick={() => setOpen(true)}
        className="place enabled:hover:bg-bad-soft enabled:hover:text-bad disabled:text-warn"
      >
        <OctagonPause /> {isPaused ? "Automation is paused" : "Pause automation…"}
      </button>
      {open && <StopDialog onClose={() => setOpen(false)} />}
    </>
  );
}
