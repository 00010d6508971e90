import { useState } from "react";
import type { ConnectionRole } from "../../../api/bindings";
import { Button } from "../../../components/Button";
import { PlainDialog } from "../../../components/Modal";
import { inUse, kindNamed } from "./catalog";
import type { Catalog } from "./catalog";
import { ConnectionDialog } from "./ConnectionDialog";
import { newDraft } from "./draft";
import type { Offer } from "./draft";
import { ROLE_NAMES, ROLES } from "./roles";

type Props = { catalog: Catalog; offer?: Offer; only?: ConnectionRole; onClose: () => void };

/** With an `offer`, it starts on that warehouse's form. With `only`, it lists one role. */
export function AddDialog({ catalog, offer, only, onClose }: Props) {
  const [kind, setKind] = useState(offer && kindNamed(catalog, offer.kind));
  if (kind) {
    return (
      <ConnectionDialog
        kind={kind}
        initial={newDraft(kind, catalog.all, offer?.kind === kind.name ? offer : undefined)}
        all={catalog.all}
        inUse={inUse(catalog, kind.role)}
        onBack={() => setKind(undefined)}
        onClose={onClose}
      />
    );
  }
  return (
    <PlainDialog
      title="Add a connection"
      description="Countersign talks to each service straight from this machine."
      width="medium"
      buttons={<Button onClick={onClose}>Cancel</Button>}
      onClose={onClose}
    >
      {(only ? [only] : ROLE_NAMES).map((role) => {
        const kinds = catalog.kinds.filter((one) => one.role === role);
        const { title, purpose } = ROLES[role];
        if (kinds.length === 0) return null;
        return (
          <section key={role} aria-label={title} className="space-y-1.5">
            <h3 className="text-xs font-medium">
              {title} <span className="ml-1 font-normal text-muted">{purpose}</span>
            </h3>
            <div className="grid grid-cols-4 gap-2">
              {kinds.map((one) => (
                <Button key={one.name} onClick={() => setKind(one)}>
                  {one.label}
                </Button>
              ))}
            </div>
          </section>
        );
      })}
    </PlainDialog>
  );
}
