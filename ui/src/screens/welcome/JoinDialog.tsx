import { useLocation } from "wouter";
import { useArrival } from "../../api/arrival";
import { useAction } from "../../api/hooks";
import { Disclosure } from "../../components/Disclosure";
import { PathField, TextField, useFields } from "../../components/Fields";
import { FormDialog } from "../../components/Modal";
import { ErrorNotice } from "../../components/States";
import { useStorePassword } from "../../components/useStorePassword";
import { settingsTab } from "../../lib/settingsTabs";
import { addressIn, folderFor } from "./invitation";

export function JoinDialog({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const hasLink = useArrival()?.error !== undefined;
  const [{ folder, url }, bind] = useFields({ folder: "", url: "" });
  const join = useAction("join_store", {
    job: "Opening the team’s store",
    // A newcomer's next step is to make a key and ask to join, unless they came for a page.
    onDone: () => hasLink || navigate(settingsTab("people")),
  });
  // A folder that somebody else wrote must be trusted first, and opening it asks.
  const open = useAction("open");
  const locate = useAction("discover", { onDone: ({ path }) => open.mutate({ path }) });
  const password = useStorePassword(join);
  const path = folder.trim() || folderFor(url);
  return (
    <FormDialog
      title="Join your team"
      description="You can read everything at once. To sign, you then make a key and an admin admits you."
      submit="Join"
      action={password.action}
      secondary={password.toggle}
      disabled={!path}
      onClose={onClose}
      onSubmit={() =>
        join.mutate(
          { path, url: url || null, ...password.request },
          { onError: ({ code }) => code === "untrusted" && locate.mutate({ path }) },
        )
      }
    >
      <TextField
        label="Store address"
        help={
          url && !path
            ? "An address looks like postgres://team@db.internal:5432/countersign."
            : "It is in your invitation, which you can paste here whole."
        }
        placeholder="postgres://team@db.internal:5432/countersign"
        {...bind("url")}
        onChange={(text) => bind("url").onChange(addressIn(text))}
      />
      {password.field}
      <Disclosure label="Use a folder of my own">
        <PathField
          label="Folder on this computer"
          help="It only keeps the address. If its countersign.toml names the store, leave the address empty."
          placeholder={folderFor(url)}
          kind="folder"
          {...bind("folder")}
        />
      </Disclosure>
      <ErrorNotice error={locate.error ?? open.error} />
    </FormDialog>
  );
}
