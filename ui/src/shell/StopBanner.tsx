import { OctagonPause } from "lucide-react";
import type { Stop } from "../api/bindings";
import { useRead } from "../api/hooks";
import { DialogButton } from "../components/DialogButton";
import { GovernDialog } from "../components/GovernDialog";
import { Facts } from "../components/Page";
import { Time } from "../components/Time";
import { dateTime } from "../lib/format";
import { mayLiftStop } from "../lib/rights";
import { Banner } from "./Banner";

export function StopBanner({ stop }: { stop: Stop }) {
  const team = useRead("team", {}).data;
  return (
    <Banner
      tone="warn"
      icon={OctagonPause}
      action={
        // Without a key in the keychain, the person may still hold an owner's key file.
        team?.me && !mayLiftStop(team) ? (
          <span className="shrink-0 py-0.5 text-muted">An owner or an admin can lift it</span>
        ) : (
          <DialogButton small dialog={(close) => <LiftDialog stop={stop} onClose={close} />}>
            Lift…
          </DialogButton>
        )
      }
    >
      <span className="font-medium">No fix runs by itself.</span> {stop.by} pulled the stop{" "}
      <Time at={stop.at} />
      {stop.reason ? `: ${stop.reason}` : "."}
    </Banner>
  );
}

function LiftDialog({ stop, onClose }: { stop: Stop; onClose: () => void }) {
  return (
    <GovernDialog
      title="Lift the stop"
      description="From the next round, signed fixes are rerun again, and each class at L3 or L4 acts without a signature."
      submit="Sign and lift"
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
