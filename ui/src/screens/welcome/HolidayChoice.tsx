import { useRead } from "../../api/hooks";
import { CountryField } from "../../components/CountryField";
import { Section } from "../../components/Page";
import { Loaded } from "../../components/States";

export function HolidayChoice(field: { value: string; onChange: (code: string) => void }) {
  return (
    <Section title="Public holidays" detail="So that a quiet holiday raises no alarm">
      <Loaded read={useRead("calendar", {})}>
        {({ countries }) => <CountryField codes={countries} {...field} />}
      </Loaded>
    </Section>
  );
}
