import { Dialog } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import { Key } from "../components/Badge";
import { IconButton } from "../components/Button";
import { Modal } from "../components/Modal";
import { Section } from "../components/Page";
import { PLACES } from "./places";
import { MODIFIER } from "./useShortcuts";

type Shortcut = [action: string, ...keys: string[]];

const ANYWHERE: Shortcut[] = [
  ["Search", `${MODIFIER} K`],
  ["Next or previous row", "J", "K"],
  ["Open the row", "Enter"],
  ["Select it in the inbox", "X"],
  ["Move along a chart", "←", "→"],
  ["Explain its point", "Enter"],
  ["Back or forward", "Alt ←", "Alt →"],
  ["Leave a dialog or a comment", "Esc"],
  ["This list", "?"],
];

const REVIEW: Shortcut[] = [
  ["Next or previous change", "J", "K"],
  ["Next or previous file", "N", "P"],
  ["Next or previous review", "Shift J", "Shift K"],
  ["Open the Sign dialog", "S"],
  ["Write a comment", "C"],
  ["Send the comment", `${MODIFIER} Enter`],
];

const GO_TO = PLACES.map(({ name, key }): Shortcut => [name, key.toUpperCase()]);

export function KeysDialog({ onClose }: { onClose: () => void }) {
  return (
    <Modal onClose={onClose} width="medium">
      <div className="flex items-center justify-between px-5 pt-4">
        <Dialog.Title className="text-base font-semibold">Keyboard shortcuts</Dialog.Title>
        <IconButton label="Close" icon={X} onClick={onClose} />
      </div>
      <div className="grid grid-cols-2 gap-x-10 overflow-y-auto px-5 pt-3 pb-5">
        <div className="space-y-4">
          <Shortcuts title="Anywhere" shortcuts={ANYWHERE} />
          <Shortcuts title="In a review" shortcuts={REVIEW} />
        </div>
        <Shortcuts title="Go to" detail="Press G, and then" shortcuts={GO_TO} />
      </div>
    </Modal>
  );
}

function Shortcuts({
  shortcuts,
  ...heading
}: {
  title: string;
  detail?: string;
  shortcuts: Shortcut[];
}) {
  return (
    <Section {...heading}>
      <dl className="space-y-1.5">
        {shortcuts.map(([action, ...keys]) => (
          <div key={action} className="flex items-center justify-between gap-3">
            <dt className="text-muted">{action}</dt>
            <dd className="flex gap-1">
              {keys.map((key) => (
                <Key key={key}>{key}</Key>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
