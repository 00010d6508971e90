import { Plus, X } from "lucide-react";
import type { SelectBy, Selector } from "../../../api/bindings";
import { Button, IconButton } from "../../../components/Button";
import { Select } from "../../../components/Fields";
import { BLANK_SELECTOR } from "./draft";

const KINDS: [SelectBy, string][] = [
  ["tag", "dbt tag"],
  ["group", "dbt group"],
  ["path", "Path"],
  ["name", "Name"],
];

const EXAMPLES: Record<SelectBy, string> = {
  tag: "finance",
  group: "finance",
  path: "models/marts/finance",
  name: "fct_*",
};

type Props = { value: Selector[]; onChange: (selectors: Selector[]) => void };

export function SelectorFields({ value, onChange }: Props) {
  const change = (index: number, part: Partial<Selector>) =>
    onChange(value.map((selector, at) => (at === index ? { ...selector, ...part } : selector)));
  return (
    <fieldset className="min-w-0 space-y-1.5">
      <legend className="text-xs font-medium">Tables that match any of these</legend>
      {value.map(({ by, pattern }, index) => (
        <div key={index} className="grid grid-cols-[8rem_1fr_auto] items-center gap-2">
          <Select
            label="Select by"
            options={KINDS}
            value={by}
            onChange={(chosen) => change(index, { by: chosen })}
          />
          <input
            aria-label="Pattern"
            placeholder={EXAMPLES[by]}
            spellCheck={false}
            autoComplete="off"
            autoCapitalize="off"
            autoFocus={index > 0 && pattern === ""}
            value={pattern}
            onChange={(event) => change(index, { pattern: event.target.value })}
            className="control font-mono"
          />
          <IconButton
            label="Remove this selector"
            icon={X}
            disabled={value.length === 1}
            onClick={() => onChange(value.filter((_, at) => at !== index))}
          />
        </div>
      ))}
      <div className="flex items-center justify-between">
        <Button
          small
          variant="quiet"
          icon={Plus}
          onClick={() => onChange([...value, BLANK_SELECTOR])}
        >
          Add a selector
        </Button>
        <span className="text-xs text-muted">* and ? are wildcards</span>
      </div>
    </fieldset>
  );
}
