import type { Connection } from "../../api/bindings";
import { PathField, SelectField, TextField } from "../../components/Fields";
import { loginOf, withLogin } from "../../lib/login";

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
  const address = warehouse.url ?? "";
  // The profile's variable holds the password of the profile's own user.
  const changeAddress = (url: string) =>
    change(loginOf(url) === loginOf(address) ? { url } : { url, password_env: null });
  return (
    <div className="grid grid-cols-[8rem_minmax(0,1fr)_9rem_13rem] gap-3">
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
        <div className="col-span-3">
          <PathField
            label="Database file"
            kind="file"
            required
            value={warehouse.path ?? ""}
            onChange={(path) => change({ path })}
          />
        </div>
      ) : (
        <>
          <TextField
            label="Address"
            placeholder="postgres://reader@localhost:5432/warehouse"
            required
            value={address}
            onChange={changeAddress}
          />
          <TextField
            label="User"
            help="One that can only read is enough."
            value={loginOf(address)}
            onChange={(login) => changeAddress(withLogin(address, login))}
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
    </div>
  );
}
