import { CopyButton } from "../../../components/Button";

/** In fours, to be read aloud. The gaps are margins, so what is copied has none. */
export function Fingerprint({ value }: { value: string }) {
  const start = value.indexOf(":") + 1;
  return (
    <div className="flex items-center gap-2 rounded-md border bg-sunken py-1.5 pr-1.5 pl-3">
      <code className="min-w-0 flex-1 font-mono text-ink">
        <span className="mr-1.5 text-faint">{value.slice(0, start)}</span>
        {value
          .slice(start)
          .match(/.{1,4}/g)
          ?.map((group, index) => (
            <span key={index} className="mr-1.5 inline-block">
              {group}
            </span>
          ))}
      </code>
      <CopyButton text={value} />
    </div>
  );
}
