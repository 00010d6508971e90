import { countryOptions } from "../lib/countries";
import { SelectField } from "./Fields";

type Props = { codes: string[]; value: string; help?: string; onChange: (code: string) => void };

export function CountryField({ codes, ...field }: Props) {
  return (
    <div className="max-w-sm">
      <SelectField label="Country" options={countryOptions(codes, field.value)} {...field} />
    </div>
  );
}
