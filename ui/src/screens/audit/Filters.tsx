import { Search as SearchIcon } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useHotkeys } from "react-hotkeys-hook";
import { useRead } from "../../api/hooks";
import { Key } from "../../components/Badge";
import { Select } from "../../components/Fields";
import { optionsOf } from "../../lib/lists";
import { Days } from "./Days";
import { TOPICS } from "./search";
import type { Search } from "./search";

/** Each search reads the whole history, so it waits for a pause in the typing. */
const PAUSE_MILLISECONDS = 200;

type Props = { search: Search; actors: string[]; onChange: (search: Search) => void };

export function Filters({ search, actors, onChange }: Props) {
  const incidents = useRead("incidents", { include_closed: true }).data ?? [];
  const bind = (name: keyof Search) => ({
    value: search[name],
    onChange: (value: string) => onChange({ ...search, [name]: value }),
  });
  return (
    <div role="search" className="flex flex-wrap items-center gap-2">
      <Words {...bind("text")} />
      <div className="w-44">
        <Select
          label="Topic"
          options={[["", "Any topic"], ...Object.entries(TOPICS)]}
          {...bind("topic")}
        />
      </div>
      <div className="w-36">
        <Select label="Who" options={[["", "Anyone"], ...optionsOf(actors)]} {...bind("actor")} />
      </div>
      <div className="w-44">
        <Select
          label="Incident"
          options={[
            ["", "Any incident"],
            ...incidents.map(({ id, title }): [string, string] => [id, `${id}: ${title}`]),
          ]}
          {...bind("incident")}
        />
      </div>
      <Days days={search} onChange={(days) => onChange({ ...search, ...days })} />
    </div>
  );
}

function Words({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string | null>(null);
  const commit = useEffectEvent((text: string) => {
    onChange(text);
    setTyped(null);
  });
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => commit(typed), PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [typed]);
  useHotkeys("/", () => input.current?.focus(), { useKey: true, preventDefault: true });
  return (
    <span className="relative min-w-44 flex-1">
      <SearchIcon className="pointer-events-none absolute top-2 left-2.5 text-faint" />
      <input
        ref={input}
        aria-label="Search the history"
        placeholder="Search the history"
        spellCheck={false}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
        className="peer control px-8"
      />
      <span className="pointer-events-none absolute top-[7px] right-2 flex peer-focus:hidden">
        <Key>/</Key>
      </span>
    </span>
  );
}
