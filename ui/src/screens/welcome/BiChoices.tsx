import type { FoundBi } from "../../api/bindings";
import { Rows } from "../../components/Disclosure";
import { Checkbox } from "../../components/Fields";
import { None } from "../../components/States";
import { toggled } from "../../lib/lists";
import { TOOL } from "../../lib/words";

type Props = {
  files: { path: string; tool?: FoundBi["tool"] }[];
  value: string[];
  onChange: (paths: string[]) => void;
};

export function BiChoices({ files, value, onChange }: Props) {
  if (files.length === 0) {
    return (
      <None>
        This folder has no Tableau workbook, Power BI project or Superset export. You can add them
        at any time.
      </None>
    );
  }
  return (
    <Rows items={files} first={4}>
      {({ path, tool }) => (
        <div className="row justify-between">
          <Checkbox
            value={value.includes(path)}
            onChange={(isIn) => onChange(toggled(value, path, isIn))}
          >
            <span className="truncate">{path}</span>
          </Checkbox>
          <span className="shrink-0 text-xs text-faint">{tool && TOOL[tool]}</span>
        </div>
      )}
    </Rows>
  );
}
