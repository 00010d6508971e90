// The frame that every screen shares.

import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

type HeaderProps = { title: string; parent?: { title: string; href: string }; actions?: ReactNode };

export function PageHeader({ title, parent, actions }: HeaderProps) {
  return (
    <header className="flex h-12 shrink-0 items-center gap-2 border-b px-6">
      {parent && (
        <>
          <Link href={parent.href} className="max-w-80 shrink-0 truncate text-muted hover:text-ink">
            {parent.title}
          </Link>
          <ChevronRight className="size-3.5 text-faint" />
        </>
      )}
      <h1 className="mr-auto truncate font-semibold">{title}</h1>
      {actions}
    </header>
  );
}

type PageProps = HeaderProps & { children: ReactNode; wide?: boolean; pinned?: ReactNode };

/** So that the arrow keys scroll a new screen, and Tab goes on from its top. */
function takeFocus(content: HTMLElement | null) {
  if (!document.activeElement?.closest("main, [role=dialog]")) content?.focus();
}

/** `pinned` stays under the header while the content scrolls. */
export function Page({ children, wide, pinned, ...header }: PageProps) {
  return (
    <>
      <PageHeader {...header} />
      {pinned}
      <div
        ref={takeFocus}
        tabIndex={-1}
        className="relative min-h-0 flex-1 overflow-y-auto outline-none"
      >
        <div
          className={clsx("mx-auto space-y-6 px-6 pt-5 pb-16", wide ? "max-w-400" : "max-w-5xl")}
        >
          {children}
        </div>
      </div>
    </>
  );
}

export function WithAside({ children, aside }: { children: ReactNode; aside: ReactNode }) {
  return (
    <div className="grid grid-cols-[minmax(0,1fr)_15rem] items-start gap-6 xl:grid-cols-[minmax(0,1fr)_18rem] xl:gap-7">
      <div className="space-y-6">{children}</div>
      <aside className="space-y-6">{aside}</aside>
    </div>
  );
}

type SectionProps = { title: string; detail?: ReactNode; action?: ReactNode; children: ReactNode };

export function Section({ title, detail, action, children }: SectionProps) {
  return (
    <section aria-label={title} className="min-w-0 space-y-2">
      <div className="flex min-h-6 items-center gap-2">
        <h2 className="max-w-2/3 shrink-0 truncate font-semibold">{title}</h2>
        <span className="mr-auto truncate text-muted">{detail}</span>
        {action}
      </div>
      {children}
    </section>
  );
}

/** Names beside their values. A pair without a value is left out. */
export function Facts({ facts, narrow }: { facts: [string, ReactNode][]; narrow?: boolean }) {
  return (
    <dl className="space-y-1.5">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name} className="flex gap-3">
            <dt className={clsx("shrink-0 wrap-anywhere text-muted", narrow ? "w-20" : "w-32")}>
              {name}
            </dt>
            <dd className="min-w-0 flex-1 wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Bullets({ items }: { items: string[] }) {
  return (
    <ul className="list-disc space-y-1 pl-4 marker:text-faint empty:hidden">
      {items.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
}
