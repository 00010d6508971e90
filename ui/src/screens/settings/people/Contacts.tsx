import type { Contact } from "../../../api/bindings";
import { useAction, useRead } from "../../../api/hooks";
import { DialogButton } from "../../../components/DialogButton";
import { Rows } from "../../../components/Disclosure";
import { TextField, useFields } from "../../../components/Fields";
import { FormDialog } from "../../../components/Modal";
import { Section } from "../../../components/Page";
import { Loaded, None } from "../../../components/States";

export function Contacts() {
  return (
    <Section
      title="Where to reach people"
      detail="Requests to sign or to refresh go to them in person"
    >
      <Loaded read={useRead("contacts", {})}>
        {(contacts) =>
          contacts.length === 0 ? (
            <None>Members and the owners of dashboards are listed here, once there are some.</None>
          ) : (
            <Rows items={contacts}>
              {(contact) => (
                <div key={contact.name} className="row px-4">
                  <span className="w-1/3 truncate font-medium">{contact.name}</span>
                  <span className="mr-auto truncate text-muted">
                    {[contact.email, contact.slack && `Slack ${contact.slack}`]
                      .filter(Boolean)
                      .join(" · ") || "No address"}
                  </span>
                  <DialogButton
                    small
                    aria-label={`Edit the addresses of ${contact.name}`}
                    dialog={(close) => <ContactDialog contact={contact} onClose={close} />}
                  >
                    Edit…
                  </DialogButton>
                </div>
              )}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}

function ContactDialog({ contact, onClose }: { contact: Contact; onClose: () => void }) {
  const [addresses, bind] = useFields({ email: contact.email ?? "", slack: contact.slack ?? "" });
  const save = useAction("save_contact", { onDone: onClose });
  return (
    <FormDialog
      title={`Reach ${contact.name}`}
      description="Messages go through your email, Slack and Teams connections."
      submit="Save"
      action={save}
      onClose={onClose}
      onSubmit={() => save.mutate({ contact: { name: contact.name, ...addresses } })}
    >
      <TextField
        label="Email"
        remark="optional"
        help="Teams mentions them by it too."
        {...bind("email")}
      />
      <TextField
        label="Slack member ID"
        remark="optional"
        code
        placeholder="U024BE7LH"
        help="In their Slack profile, choose Copy member ID."
        {...bind("slack")}
      />
    </FormDialog>
  );
}
