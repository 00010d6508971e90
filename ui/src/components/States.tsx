// What a screen shows in place of its content: loading, empty, and failed.

import type { UseQueryResult } from "@tanstack/react-query";
import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { use } from "react";
import { Link, useLocation } from "wouter";
import type { EngineError } from "../api/bindings";
import { remedyOf, withoutCommands } from "../lib/remedies";
import { routes } from "../lib/routes";
import { settingsTab, tabNamed } from "../lib/settingsTabs";
import { useQueryString } from "../lib/useQueryString";
import type { Tone } from "../lib/words";
import { WorkspaceContext } from "../lib/workspace";
import { TONE_FILL, TONE_TEXT } from "./Badge";
import { Button, buttonClass, Spinner } from "./Button";
import { Prose } from "./Prose";

const ICONS = {
  neutral: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

/** So long a text may scroll, which the keyboard must be able to do too. */
const LONG_CHARACTERS = 400;

type NoticeProps = { tone: Tone; title?: string; children?: ReactNode; action?: ReactNode };

export function Notice({ tone, title, children, action }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : undefined}
      className={clsx("flex items-start gap-2.5 rounded-lg px-3 py-2.5", TONE_FILL[tone])}
    >
      <Icon className={clsx("mt-0.5", TONE_TEXT[tone])} />
      <div
        tabIndex={typeof children === "string" && children.length > LONG_CHARACTERS ? 0 : undefined}
        className="max-h-[min(18rem,25vh)] min-w-0 flex-1 overflow-y-auto wrap-anywhere whitespace-pre-line"
      >
        {title && (
          <p className="font-medium">
            <Prose text={title} />
          </p>
        )}
        <div className={clsx(title && "text-muted")}>
          {typeof children === "string" ? <Prose text={children} /> : children}
        </div>
      </div>
      {action}
    </div>
  );
}

/** Shows nothing for no error, nor for work that the person cancelled. */
export function ErrorNotice({ error, action }: { error: EngineError | null; action?: ReactNode }) {
  const isInside = use(WorkspaceContext) !== null;
  if (!error || error.code === "cancelled") return null;
  return (
    <Notice
      tone="bad"
      title={error.message}
      action={
        <>
          <RemedyButton error={error} />
          {action}
        </>
      }
    >
      {isInside ? withoutCommands(error.hint) : error.hint}
    </Notice>
  );
}

function RemedyButton({ error }: { error: EngineError }) {
  const [path] = useLocation();
  const tab = useQueryString().get("tab");
  const remedy = remedyOf(error);
  const here = path === routes.settings ? settingsTab(tabNamed(tab)) : path;
  if (!use(WorkspaceContext) || !remedy || remedy.href === here) return null;
  return (
    <Link href={remedy.href} className={buttonClass()}>
      {remedy.label}
    </Link>
  );
}

export function Caveats({ items }: { items: string[] }) {
  if (items.length === 0) return null;
  return <Notice tone="warn">{items.join("\n")}</Notice>;
}

export function Loading() {
  return (
    <div role="status" className="flex items-center justify-center gap-2 p-10 text-faint">
      <Spinner /> Loading
    </div>
  );
}

type EmptyProps = { icon: LucideIcon; title: string; children: ReactNode; action?: ReactNode };

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="mx-auto flex max-w-sm flex-col items-center gap-1 py-20 text-center">
      <span className="mb-2 rounded-xl border bg-sunken p-3 text-muted">
        <Icon className="size-5" />
      </span>
      <h2 className="text-base font-semibold">{title}</h2>
      <p className="mb-3 text-muted">{children}</p>
      {action}
    </div>
  );
}

/** An empty section, on a screen that has other content. */
export function None({ children }: { children: ReactNode }) {
  return <p className="rounded-lg border border-dashed px-3 py-2.5 text-muted">{children}</p>;
}

type LoadedProps<T> = { read: UseQueryResult<T>; children: (reply: T) => ReactNode };

export function Loaded<T>({ read, children }: LoadedProps<T>) {
  const retry = <Button onClick={() => read.refetch()}>Try again</Button>;
  return (
    <>
      {read.error && (
        <div className="p-4">
          <ErrorNotice error={read.error} action={retry} />
        </div>
      )}
      {/* A failed refresh keeps the last reply on screen, and with it whatever is being typed. */}
      {read.data !== undefined ? children(read.data) : !read.error && <Loading />}
    </>
  );
}
