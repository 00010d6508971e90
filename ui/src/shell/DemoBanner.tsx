import { Hourglass, TriangleAlert } from "lucide-react";
import { useAction } from "../api/hooks";
import { useDemo } from "../api/useDemo";
import { Button } from "../components/Button";
import { Banner } from "./Banner";

export function DemoBanner() {
  const demo = useDemo();
  const close = useAction("close", { alerts: true, onDone: demo.start });
  return demo.isBuilding ? (
    <Banner tone="accent" icon={Hourglass} action={null}>
      <span className="font-medium">The demo is living through its week.</span> Look around:
      incidents and fixes arrive as they are worked out.
    </Banner>
  ) : (
    <Banner
      tone="warn"
      icon={TriangleAlert}
      action={
        <Button small onClick={() => close.mutate({})}>
          Build it again
        </Button>
      }
    >
      The demo was stopped before it was built.
    </Banner>
  );
}
