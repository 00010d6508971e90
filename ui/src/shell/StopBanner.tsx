import { OctagonPause } from "lucide-react";
import type { Stop } from "../api/bindings";
import { useRead } from "../api/hooks";
import { DialogButton } from "../components/DialogButton";
import { GovernDialog } from "../components/GovernDialog";
import { Facts } from "../components/Page";
import { Time } from "../components/Time";
import { dateTime } from "../lib/format";
import { mayResume } from "../lib/rights";
import { Banner } from "./Banner";

export function StopBanner({ stop }: { stop: Stop }) {
  const team = useRead("team", {}).data;
  return (
    <Banner
      tone="warn"
      icon={OctagonPause}
      action={
        // Without a key in the keychain, the person may still hold an owner's key file.
        team?.me && !mayResume(team) ? (
          <span className="shrink-0 py-0.5 text-muted">An owner or an admin can resume it</span>
        ) : (
          <DialogButton small dialog={(close) => <ResumeDialog stop={stop} onClose={close} />}>
            Resume…
          </DialogButton>
        )
      }
    >
      <span className="font-medium">No fix runs by itself.</span> {stop.by} paused automation{" "}
      <Time at={stop.at} />
      {stop.reason ? `: ${stop.reason}` : "."}
    </Banner>
  );
}

function ResumeDialog({ stop, onClose }: { stop: Stop; onClose: () => void }) {
  return (
    <GovernDialog
      title="Resume automation"
      description="From the next round, signed fixes are rerun again, and each class at L3 or L4 acts without a signature."
      submit="Sign and resume"
      change={{ kind: "resume", stop }}
      onClose={onClose}
    >
      <Facts
        narrow
        facts={[
          ["Pulled by", stop.by],
          ["When", dateTime(stop.at)],
          ["Why", stop.reason],
        ]}
      />
    </GovernDialog>
  );
}
