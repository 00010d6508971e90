import { Checkbox, FieldGroup } from "../../components/Fields";
import { toggled } from "../../lib/lists";

type Props = {
  label: string;
  names: string[];
  value: string[];
  onChange: (names: string[]) => void;
};

/** Any number of people, or of domains. */
export function NameChoices({ label, names, value, onChange }: Props) {
  return (
    <FieldGroup label={label}>
      <div className="flex flex-wrap gap-x-5 gap-y-1">
        {names.map((name) => (
          <Checkbox
            key={name}
            value={value.includes(name)}
            onChange={(isIn) => onChange(toggled(value, name, isIn))}
          >
            <span className="truncate">{name}</span>
          </Checkbox>
        ))}
      </div>
    </FieldGroup>
  );
}
