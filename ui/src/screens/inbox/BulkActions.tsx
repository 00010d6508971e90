import { X } from "lucide-react";
import type { Action, InboxItem } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { Button, IconButton } from "../../components/Button";
import { CloseDialog } from "../../components/CloseDialog";
import { DialogButton } from "../../components/DialogButton";
import { AssignSelect, MergeDialog, SnoozeDialog } from "../../components/Triage";
import { number } from "../../lib/format";
import { isRequest } from "../../lib/requests";

type Props = { items: InboxItem[]; onAll: () => void; onDone: () => void };

/** Each step is offered for those of the items that can take it. */
export function BulkActions({ items, onAll, onDone }: Props) {
  const acknowledge = useAction("acknowledge", { alerts: true, onDone });
  const open = (action: Action) =>
    items.filter(({ actions }) => actions.includes(action)).map(({ incident }) => incident);
  const ids = (action: Action) => open(action).map(({ id }) => id);
  return (
    <div role="toolbar" aria-label="Selected items" className="flex flex-1 items-center gap-2">
      <IconButton label="Clear the selection" icon={X} onClick={onDone} />
      <span role="status" className="font-medium whitespace-nowrap">
        {number(items.length)} selected
      </span>
      <Button variant="quiet" small className="mr-auto" onClick={onAll}>
        Select all
      </Button>
      <Button
        disabled={ids("acknowledge").length === 0}
        busy={acknowledge.isPending}
        onClick={() => acknowledge.mutate({ incidents: ids("acknowledge") })}
      >
        Acknowledge
        {ids("acknowledge").length < items.length &&
          ` ${number(ids("acknowledge").length)} of them`}
      </Button>
      <span className="w-32">
        <AssignSelect incidents={ids("assign")} onDone={onDone} />
      </span>
      <DialogButton dialog={(close) => <SnoozeDialog incidents={ids("snooze")} onClose={close} />}>
        Snooze…
      </DialogButton>
      <DialogButton
        disabled={ids("merge_into").length < 2}
        dialog={(close) => (
          <MergeDialog
            incidents={ids("merge_into")}
            candidates={open("merge_into")}
            onClose={close}
          />
        )}
      >
        Merge…
      </DialogButton>
      <DialogButton
        disabled={ids("close").length === 0}
        dialog={(close) => (
          <CloseDialog
            incidents={ids("close")}
            isRequest={open("close").every(isRequest)}
            onClose={close}
          />
        )}
      >
        Close…
      </DialogButton>
    </div>
  );
}
