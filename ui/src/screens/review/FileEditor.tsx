import { lazy, Suspense, useState } from "react";
import { DialogButton } from "../../components/DialogButton";
import { FormDialog } from "../../components/Modal";
import { Loading } from "../../components/States";

const CodeEditor = lazy(() => import("../../components/CodeEditor"));

type Props = {
  path: string;
  original: string;
  typed?: string;
  onChange: (text: string | undefined) => void;
};

export function FileEditor({ path, original, typed, onChange }: Props) {
  const [resets, setResets] = useState(0);
  const discard = () => {
    onChange(undefined);
    setResets(resets + 1);
  };
  return (
    <div className="space-y-1">
      <div className="h-[max(12rem,calc(86vh-18rem))] max-h-160 overflow-hidden rounded-md border border-line-strong focus-within:border-accent">
        <Suspense fallback={<Loading />}>
          <CodeEditor
            key={`${path} ${resets}`}
            path={path}
            initial={typed ?? original}
            onChange={onChange}
          />
        </Suspense>
      </div>
      <div className="flex h-6 items-center justify-between text-xs text-muted">
        Your draft is kept on this computer until you rehearse or discard it.
        {typed !== undefined && (
          <DialogButton
            small
            variant="quiet"
            dialog={(close) => (
              <FormDialog
                title="Discard your edit?"
                submit="Discard"
                danger
                readFirst
                action={{ isPending: false, error: null }}
                onClose={close}
                onSubmit={() => {
                  discard();
                  close();
                }}
              >
                <p>{path} goes back to how it was.</p>
              </FormDialog>
            )}
          >
            Discard this file’s edit…
          </DialogButton>
        )}
      </div>
    </div>
  );
}
