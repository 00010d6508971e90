import { useRead } from "../../api/hooks";

/** Suggestions for any field whose `list` is `id`. */
export function ColumnNames({ id, asset }: { id: string; asset: string }) {
  const columns = useRead("asset", { asset }).data?.asset.columns ?? [];
  return (
    <datalist id={id}>
      {columns.map(({ name }) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}
