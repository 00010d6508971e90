import { Folder } from "lucide-react";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";

type Props = { paths: string[]; disabled: boolean; onOpen: (path: string) => void };

export function Recent({ paths, disabled, onOpen }: Props) {
  if (paths.length === 0) return null;
  return (
    <Section title="Recent">
      <Rows items={paths} first={5}>
        {(path) => (
          <button
            type="button"
            disabled={disabled}
            onClick={() => onOpen(path)}
            className="row w-full text-left enabled:hover:bg-hover"
          >
            <Folder className="text-faint" />
            <span className="min-w-0">
              <span className="block truncate font-medium">{path.split(/[\\/]/).at(-1)}</span>
              <span className="block truncate text-xs text-faint">{path}</span>
            </span>
          </button>
        )}
      </Rows>
    </Section>
  );
}
