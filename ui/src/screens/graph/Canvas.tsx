import { Background, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { useEffect, useMemo } from "react";
import { Dot } from "../../components/Badge";
import { IconButton } from "../../components/Button";
import { HEALTH } from "../../lib/words";
import { AssetBoxView, ControlsContext, MoreBoxView } from "./Boxes";
import type { Controls } from "./Boxes";
import "./graph.css";
import { layOut } from "./layout";
import type { Box } from "./layout";

const BOX_VIEWS = { asset: AssetBoxView, more: MoreBoxView };
const FIT = { padding: "28px", maxZoom: 1 } as const;
/** The inspector's width, with its margins. */
const INSPECTOR_PIXELS = 350;
const LEGEND = [HEALTH.failing, HEALTH.at_risk, HEALTH.healthy];

export function Canvas(controls: Controls) {
  const { boxes, edges } = useMemo(() => layOut(controls.scene), [controls.scene]);
  return (
    <ControlsContext value={controls}>
      <ReactFlow
        nodes={boxes}
        edges={edges}
        nodeTypes={BOX_VIEWS}
        fitView
        fitViewOptions={FIT}
        minZoom={0.2}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnDoubleClick={false}
        // Space must go on pressing the focused button.
        panActivationKeyCode={null}
        onPaneClick={() => controls.select(null)}
      >
        <Background gap={20} />
        <KeepClear box={boxes.find(({ id }) => id === controls.selected)} />
        <Toolbar picture={boxes.map(({ id }) => id).join()} />
      </ReactFlow>
    </ControlsContext>
  );
}

/** Pans the selected box out from under the inspector. */
function KeepClear({ box }: { box?: Box }) {
  const { flowToScreenPosition, getViewport, setViewport } = useReactFlow();
  const edge = box && box.position.x + (box.width ?? 0);
  useEffect(() => {
    if (edge === undefined) return;
    const covered = flowToScreenPosition({ x: edge, y: 0 }).x - (innerWidth - INSPECTOR_PIXELS);
    const view = getViewport();
    if (covered > 0) void setViewport({ ...view, x: view.x - covered }, { duration: 150 });
  }, [edge, flowToScreenPosition, getViewport, setViewport]);
  return null;
}

/** Fits the view again when `picture` changes: a change of health alone must not move it. */
function Toolbar({ picture }: { picture: string }) {
  const { fitView, zoomIn, zoomOut } = useReactFlow();
  useEffect(() => void fitView(FIT), [picture, fitView]);
  return (
    <Panel
      position="bottom-left"
      className="flex items-center gap-1 card p-1 pr-3 text-xs text-muted"
    >
      <IconButton label="Zoom in" icon={ZoomIn} onClick={() => zoomIn()} />
      <IconButton label="Zoom out" icon={ZoomOut} onClick={() => zoomOut()} />
      <IconButton label="Fit to the window" icon={Maximize} onClick={() => fitView(FIT)} />
      {[...LEGEND, { ...HEALTH.unknown, text: "Unknown or not watched" }].map((label) => (
        <span key={label.text} className="ml-2 flex items-center gap-1.5">
          <Dot {...label} /> {label.text}
        </span>
      ))}
    </Panel>
  );
}
