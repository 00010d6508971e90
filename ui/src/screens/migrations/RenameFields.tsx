import { ArrowRight, Plus, X } from "lucide-react";
import { Button, IconButton } from "../../components/Button";
import { FieldGroup } from "../../components/Fields";
import type { Rename } from "./renames";

type Props = { value: Rename[]; onChange: (rows: Rename[]) => void; problem: string | null };

export function RenameFields({ value: rows, onChange, problem }: Props) {
  const input = (row: Rename, index: number, side: keyof Rename, label: string) => (
    <input
      aria-label={label}
      placeholder={label}
      spellCheck={false}
      value={row[side]}
      onChange={(event) => onChange(rows.with(index, { ...row, [side]: event.target.value }))}
      className="control min-w-0 font-mono placeholder:font-sans"
    />
  );
  return (
    <FieldGroup label="Schemas">
      {rows.map((row, index) => (
        <div key={index} className="flex items-center gap-2">
          {input(row, index, "from", "Present name")}
          <ArrowRight className="text-faint" />
          {input(row, index, "to", "New name")}
          <IconButton
            label="Remove this rename"
            icon={X}
            onClick={() => onChange(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button
        icon={Plus}
        className="w-full justify-start font-normal"
        onClick={() => onChange([...rows, { from: "", to: "" }])}
      >
        Rename a schema
      </Button>
      <p role="status" className={problem ? "text-xs text-warn" : "text-xs text-muted"}>
        {problem ?? "Any other schema keeps its name."}
      </p>
    </FieldGroup>
  );
}
