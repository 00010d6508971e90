import type { Connection } from "../../api/bindings";
import { PathField, SelectField, TextField } from "../../components/Fields";

type ConnectionDraft = { warehouse: Connection; password: string };

export function draftOf(warehouse: Connection | null): ConnectionDraft {
  return { warehouse: warehouse ?? { kind: "postgres" }, password: "" };
}

export function requestOf({ warehouse, password }: ConnectionDraft) {
  return { warehouse, password: password || null };
}

type Props = { draft: ConnectionDraft; onChange: (draft: ConnectionDraft) => void };

export function ConnectionFields({ draft, onChange }: Props) {
  const { warehouse } = draft;
  const change = (part: Partial<Connection>) =>
    onChange({ ...draft, warehouse: { ...warehouse, ...part } });
  return (
    <>
      <SelectField
        label="Warehouse"
        options={[
          ["postgres", "PostgreSQL"],
          ["duckdb", "DuckDB"],
        ]}
        value={warehouse.kind}
        onChange={(kind) => onChange(draftOf({ kind }))}
      />
      {warehouse.kind === "duckdb" ? (
        <PathField
          label="Database file"
          kind="file"
          required
          value={warehouse.path ?? ""}
          onChange={(path) => change({ path })}
        />
      ) : (
        <>
          <TextField
            label="Address"
            placeholder="postgres://reader@localhost:5432/warehouse"
            required
            value={warehouse.url ?? ""}
            onChange={(url) => change({ url })}
          />
          <TextField
            label="Password"
            type="password"
            help={
              warehouse.password_env
                ? `Leave it empty to read it from ${warehouse.password_env}.`
                : "Kept in your system’s keychain, never in a file."
            }
            value={draft.password}
            onChange={(password) => onChange({ ...draft, password })}
          />
        </>
      )}
    </>
  );
}
