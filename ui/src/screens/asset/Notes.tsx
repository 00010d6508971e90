import { Plus, Trash } from "lucide-react";
import type { Asset, Note } from "../../api/bindings";
import { useAction } from "../../api/hooks";
import { DialogButton } from "../../components/DialogButton";
import { FormDialog } from "../../components/Modal";
import { Section } from "../../components/Page";
import { Time } from "../../components/Time";
import { describeNote } from "./describe";
import { NoteDialog } from "./NoteDialog";

export function Notes({ asset, notes }: { asset: Asset; notes: Note[] }) {
  return (
    <Section
      title="Notes"
      action={
        <DialogButton
          small
          icon={Plus}
          dialog={(close) => <NoteDialog asset={asset} onClose={close} />}
        >
          Add note…
        </DialogButton>
      }
    >
      {notes.length === 0 && (
        <p className="text-muted">
          Record what the files do not say: an owner, a dashboard that reads it, when it refreshes.
        </p>
      )}
      {notes.map((note) => (
        <div key={note.id} className="card px-3 pt-2 pb-1">
          <p className="wrap-anywhere whitespace-pre-line">{describeNote(note.body)}</p>
          <div className="-mr-1.5 flex items-center justify-between text-xs text-faint">
            <span>
              {note.author} · <Time at={note.at} />
            </span>
            <DialogButton
              small
              variant="quiet"
              icon={Trash}
              aria-label="Remove note"
              dialog={(close) => <RemoveDialog note={note} onClose={close} />}
            />
          </div>
        </div>
      ))}
    </Section>
  );
}

function RemoveDialog({ note, onClose }: { note: Note; onClose: () => void }) {
  const remove = useAction("remove_note");
  return (
    <FormDialog
      title="Remove this note?"
      submit="Remove"
      danger
      action={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate({ note: note.id })}
    >
      <p className="wrap-anywhere">{describeNote(note.body)}</p>
    </FormDialog>
  );
}
