// A connection's form, for any kind in the catalog.

import type {
  Connection,
  ConnectionField,
  ConnectionKind,
  ConnectionOffer,
  ConnectionView,
  FoundTarget,
  SaveConnection,
} from "../../../api/bindings";

type Settings = ConnectionView["settings"];

export type Draft = {
  name: string;
  settings: Settings;
  source: "keychain" | "variable";
  secret: string;
  variable: string;
  useIt: boolean;
};

export function draftOf(
  view: Pick<ConnectionView, "name" | "settings" | "password_env">,
  useIt = false,
): Draft {
  return {
    name: view.name,
    settings: view.settings,
    source: view.password_env ? "variable" : "keychain",
    secret: "",
    variable: view.password_env ?? "",
    useIt,
  };
}

export type Offer = ConnectionOffer & Pick<Connection, "password_env">;

/** The warehouse that a target of dbt's profile names. */
export function offerOf({ warehouse, to_connect }: FoundTarget): Offer | undefined {
  if (!warehouse) return to_connect ?? undefined;
  const { kind, url, path, password_env } = warehouse;
  return { kind, settings: { ...(url && { url }), ...(path && { path }) }, password_env };
}

export function newDraft(kind: ConnectionKind, all: ConnectionView[], offer?: Offer): Draft {
  let name = kind.name;
  for (let number = 2; isTaken(name, all); number++) name = `${kind.name}_${number}`;
  const password_env = offer?.password_env ?? null;
  return draftOf({ name, settings: offer?.settings ?? {}, password_env });
}

/** Saving under such a name would replace that connection. */
export function isTaken(name: string, all: ConnectionView[]): boolean {
  return all.some((view) => view.name.toLowerCase() === name.trim().toLowerCase());
}

export function requestOf(kind: ConnectionKind, draft: Draft): SaveConnection {
  const usesVariable = draft.source === "variable";
  return {
    name: draft.name.trim(),
    kind: kind.name,
    settings: draft.settings,
    password_env: usesVariable ? draft.variable.trim() : null,
    secret: usesVariable ? null : draft.secret || null,
    use_it: draft.useIt,
  };
}

function valueOf({ key, default: usual }: ConnectionField, settings: Settings): string {
  return settings[key]?.trim() || (usual ?? "");
}

export function isOn(field: ConnectionField, settings: Settings): boolean {
  return valueOf(field, settings) === "true";
}

/** A language model is asked nothing until its switch is on. */
export function isDrafting(kind: ConnectionKind, settings: Settings): boolean {
  return kind.fields.some((field) => field.key === "draft_fixes" && isOn(field, settings));
}

/** A saved secret is only ever sent to the address that it was saved for. */
export function hasMoved(kind: ConnectionKind, before: Settings, after: Settings): boolean {
  return kind.fields.some(
    (field) => field.key.endsWith("url") && valueOf(field, before) !== valueOf(field, after),
  );
}

/** What tells it from another of its kind. */
export function whereOf(kind: ConnectionKind, settings: Settings): string[] {
  const telling = kind.fields.filter(({ key, is_required }) => is_required || key.endsWith("url"));
  return telling.flatMap(({ key }) => settings[key] ?? []);
}
