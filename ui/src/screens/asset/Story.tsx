import clsx from "clsx";
import { Fragment, useState } from "react";
import { Link } from "wouter";
import type { AssetStory, StoryEvent, StoryKind } from "../../api/bindings";
import { Badge, Dot } from "../../components/Badge";
import { Rows } from "../../components/Disclosure";
import { Section } from "../../components/Page";
import { None } from "../../components/States";
import { Time } from "../../components/Time";
import { bucketLabel, elapsed, number, percent } from "../../lib/format";
import { routes } from "../../lib/routes";
import { useNow } from "../../lib/useNow";
import type { Label } from "../../lib/words";
import { daysOf, nullLanes, type StoryDay } from "./days";

const EVENTS: Record<StoryKind, Label> = {
  incident: { text: "Incident", tone: "bad" },
  fix: { text: "Fix", tone: "good" },
  failed_build: { text: "Failed build", tone: "bad" },
  schema: { text: "Schema", tone: "warn" },
  build: { text: "Build", tone: "neutral" },
};

type Lane = {
  name: string;
  of: (day: StoryDay) => number | null | undefined;
  say: (value: number) => string;
  /** The least that the full height stands for, so that noise draws no tall bar. */
  floor: number;
};

export function Story({ story, isTable }: { story: AssetStory; isTable: boolean }) {
  const isSeen = story.days.length + story.rows_a_day.length > 0;
  // Builds are many, and the chart has them all.
  const told = story.events.filter(
    (event) =>
      event.kind !== "build" || event === story.events.find(({ kind }) => kind === "build"),
  );
  if (!isTable && told.length === 0) return null;
  return (
    <Section title="Over time" detail={isSeen && "Each column is a day, in UTC"}>
      {isSeen ? (
        <Lanes story={story} />
      ) : (
        isTable && <None>Its story begins with its first check.</None>
      )}
      {told.length > 0 && (
        <Rows items={told} first={4}>
          {(event) => <EventRow event={event} />}
        </Rows>
      )}
    </Section>
  );
}

function Lanes({ story }: { story: AssetStory }) {
  const days = daysOf(story, useNow());
  const [pointed, setPointed] = useState<StoryDay["start"] | null>(null);
  const all: Lane[] = [
    { name: "Rows a day", of: ({ rows }) => rows?.value, say: number, floor: 1 },
    { name: "Newest row’s age", of: ({ check }) => check?.age, say: elapsed, floor: 86_400 },
    ...nullLanes(story.days).map((column): Lane => ({
      name: `Null ${column}`,
      of: ({ check }) => check && (check.null_shares[column] ?? 0),
      say: percent,
      floor: 0.05,
    })),
  ];
  const lanes = all.filter(({ of }) => days.some((day) => of(day) != null));
  const label = (start?: number) => start !== undefined && bucketLabel(start, false, "UTC");
  const cell = ({ start }: StoryDay) => ({
    onPointerEnter: () => setPointed(start),
    className: clsx(
      "flex min-w-0 flex-1 flex-col items-center justify-end gap-0.5 px-px",
      start === pointed && "bg-hover",
    ),
  });
  return (
    <figure
      onPointerLeave={() => setPointed(null)}
      className="grid grid-cols-[7.5rem_minmax(0,1fr)] gap-x-3 card p-3 text-xs"
    >
      {lanes.map(({ name, of, say, floor }, lane) => {
        const most = Math.max(floor, ...days.map((day) => of(day) ?? 0));
        const read =
          pointed === null
            ? days.findLast((day) => of(day) != null)
            : days.find(({ start }) => start === pointed);
        const value = read && of(read);
        return (
          <Fragment key={name}>
            <div className="self-end pb-1.5">
              <p className="truncate text-muted">{name}</p>
              <p className="text-sm font-semibold tabular-nums">
                {value == null ? "Not measured" : say(value)}
              </p>
            </div>
            <div aria-hidden className={clsx("flex border-b", lane === 0 ? "h-20" : "h-13")}>
              {days.map((day) => (
                <div key={day.start} {...cell(day)}>
                  {of(day) != null && (
                    <div
                      className={clsx(
                        "min-h-0.5 w-full max-w-4 rounded-t-xs",
                        name === "Rows a day" && day.rows?.anomalous ? "bg-bad" : "bg-accent/70",
                      )}
                      style={{ height: `${(85 * (of(day) ?? 0)) / most}%` }}
                    />
                  )}
                </div>
              ))}
            </div>
          </Fragment>
        );
      })}
      <p className="self-center text-muted">What happened</p>
      <div className="flex min-h-8">
        {days.map((day) => (
          <div
            key={day.start}
            {...cell(day)}
            className={clsx(cell(day).className, "justify-center py-1")}
          >
            {(Object.keys(EVENTS) as StoryKind[]).map((kind) => {
              const event = day.events.find((it) => it.kind === kind);
              return (
                event && (
                  <Dot
                    key={kind}
                    tone={EVENTS[kind].tone}
                    text={`${label(day.start)}: ${event.text}`}
                  />
                )
              );
            })}
          </div>
        ))}
      </div>
      <p className="font-medium">{label(pointed ?? undefined)}</p>
      <p className="flex justify-between text-faint">
        <span>{label(days[0]?.start)}</span>
        <span>{label(days[days.length >> 1]?.start)}</span>
        <span>Today</span>
      </p>
    </figure>
  );
}

function EventRow({ event: { at, kind, text, id } }: { event: StoryEvent }) {
  const cells = (
    <>
      <span className="flex w-22 shrink-0">
        <Badge {...EVENTS[kind]} />
      </span>
      <span className="mr-auto min-w-0 wrap-anywhere">{text}</span>
      <span className="text-xs text-muted">
        <Time at={at} />
      </span>
    </>
  );
  if (!id) return <div className="row py-1.5">{cells}</div>;
  return (
    <Link
      href={kind === "fix" ? routes.review(id) : routes.incident(id)}
      data-row
      className="row py-1.5 hover:bg-hover"
    >
      {cells}
    </Link>
  );
}
