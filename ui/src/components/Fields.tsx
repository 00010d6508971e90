import { Switch } from "@base-ui/react/switch";
import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import { useId, useState } from "react";
import type { ComponentProps, ReactNode } from "react";
import type { EngineError } from "../api/bindings";
import { asEngineError, pickPath, pickSavePath } from "../api/bridge";
import { Button } from "./Button";
import { ErrorNotice } from "./States";

/** `remark` follows the label, such as "optional". */
type Labelled = { label: string; remark?: string; help?: string };
type Bound<T = string> = { value: T; onChange: (value: T) => void };
type Native<E extends "input" | "textarea"> = Omit<ComponentProps<E>, "value" | "onChange">;

function Field({ label, remark, help, children }: Labelled & { children: ReactNode }) {
  return (
    <label className="block min-w-0 flex-1 space-y-1">
      <span data-label className="block text-xs font-medium">
        {label}
        {remark && <span className="ml-1.5 font-normal text-faint">{remark}</span>}
      </span>
      {children}
      {help && <span className="block text-xs text-muted">{help}</span>}
    </label>
  );
}

/** One label over several controls, or over a button. */
export function FieldGroup({
  label,
  help,
  children,
}: Omit<Labelled, "remark"> & { children: ReactNode }) {
  return (
    <div role="group" aria-label={label} className="min-w-0 flex-1 space-y-1">
      <span className="block text-xs font-medium">{label}</span>
      {children}
      {help && <span className="block text-xs text-muted">{help}</span>}
    </div>
  );
}

type TextProps = Labelled & Bound & Native<"input"> & { code?: boolean; beside?: ReactNode };

export function TextField({ label, remark, help, onChange, code, beside, ...input }: TextProps) {
  return (
    <Field label={label} remark={remark} help={help}>
      <span className="flex gap-2">
        <input
          spellCheck={false}
          autoComplete="off"
          autoCapitalize="off"
          {...input}
          onChange={(event) => onChange(event.target.value)}
          className={clsx("control", code && "font-mono")}
        />
        {beside}
      </span>
    </Field>
  );
}

type AreaProps = Labelled & Bound & Native<"textarea"> & { code?: boolean };

export function TextArea({ label, remark, help, onChange, code, ...area }: AreaProps) {
  return (
    <Field label={label} remark={remark} help={help}>
      <textarea
        rows={3}
        spellCheck={!code}
        {...area}
        onChange={(event) => onChange(event.target.value)}
        className={clsx("block control", code && "font-mono text-xs")}
      />
    </Field>
  );
}

/** `saveAs` is the name to offer for a file that does not exist yet. */
type PathProps = TextProps & { kind: "folder" | "file"; saveAs?: string };

/** A path can be typed as well as picked. */
export function PathField({ kind, saveAs, ...field }: PathProps) {
  const [error, setError] = useState<EngineError | null>(null);
  const browse = () =>
    (saveAs ? pickSavePath(saveAs) : pickPath(kind)).then(
      (path) => path && field.onChange(path),
      (thrown) => setError(asEngineError(thrown)),
    );
  return (
    <>
      <TextField {...field} beside={<Button onClick={browse}>Browse…</Button>} />
      <ErrorNotice error={error} />
    </>
  );
}

type ChoiceProps<T extends string> = Bound<T> & { label: string; options: [T, string][] };

export function Select<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <span className="relative block min-w-0">
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.target.value as T)}
        className="control appearance-none truncate pr-7"
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute top-2 right-2 text-faint" />
    </span>
  );
}

export function SelectField<T extends string>(props: ChoiceProps<T> & Labelled) {
  return (
    <Field label={props.label} remark={props.remark} help={props.help}>
      <Select {...props} />
    </Field>
  );
}

/** A few choices, all in view. */
export function Segmented<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <div role="group" aria-label={label} className="inline-flex rounded-md bg-hover p-0.5">
      {options.map(([option, text]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
          className="h-6 rounded px-2.5 text-xs font-medium whitespace-nowrap text-muted aria-pressed:bg-page aria-pressed:text-ink aria-pressed:shadow-xs"
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export type RadioRow<T> = { value: T; title: string; detail: string; marks?: ReactNode };

type RadioProps<T> = {
  label: string;
  rows: RadioRow<T>[];
  value: T | null;
  onChange: (value: T) => void;
};

/** A few choices that each need a word of explanation. A null `value` is a question still open. */
export function RadioRows<T extends string>({ label, rows, value, onChange }: RadioProps<T>) {
  const name = useId();
  return (
    <FieldGroup label={label}>
      <div className="rows">
        {rows.map((row) => (
          <label
            key={row.value}
            className="row cursor-pointer hover:bg-hover/60 has-checked:bg-accent-soft/50"
          >
            <input
              type="radio"
              name={name}
              checked={row.value === value}
              onChange={() => onChange(row.value)}
            />
            <span className="w-28 shrink-0 font-medium wrap-anywhere">{row.title}</span>
            <span className="min-w-0 flex-1 wrap-anywhere text-muted">{row.detail}</span>
            {row.marks}
          </label>
        ))}
      </div>
    </FieldGroup>
  );
}

export function Checkbox({ value, onChange, children }: Bound<boolean> & { children: ReactNode }) {
  return (
    <label className="flex min-w-0 items-center gap-2">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {children}
    </label>
  );
}

export function Toggle({ label, value, onChange }: Bound<boolean> & { label: string }) {
  return (
    <Switch.Root
      aria-label={label}
      checked={value}
      onCheckedChange={(isOn) => onChange(isOn)}
      className="flex h-5 w-9 cursor-pointer rounded-full bg-line-strong p-0.5 outline-offset-2 data-checked:bg-accent-solid"
    >
      <Switch.Thumb className="size-4 rounded-full bg-on-accent shadow-xs data-checked:translate-x-4" />
    </Switch.Root>
  );
}

/** A form's text fields: `{...bind("name")}` ties one to its value. */
export function useFields<T extends Record<string, string>>(initial: T) {
  const [values, setValues] = useState(initial);
  const bind = <K extends keyof T & string>(name: K) => ({
    name,
    value: values[name],
    onChange: (value: T[K]) => setValues((others) => ({ ...others, [name]: value })),
  });
  return [values, bind] as const;
}
