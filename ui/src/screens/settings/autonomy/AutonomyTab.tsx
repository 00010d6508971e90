import clsx from "clsx";
import type { ReactNode } from "react";
import type { DomainView, Team } from "../../../api/bindings";
import { Badge } from "../../../components/Badge";
import { Section } from "../../../components/Page";
import { count } from "../../../lib/format";
import { CAUSE } from "../../../lib/words";
import { LevelPicker } from "./LevelPicker";
import { CLASS_LEVELS, LEVEL, pendingRaises } from "./levels";
import type { Scope } from "./levels";
import { Streak } from "./TrackRecord";

export function AutonomyTab({ team }: { team: Team }) {
  return (
    <>
      <Section
        title="Levels"
        detail="Raising one takes the owners’ signatures. Anyone may lower one"
      >
        <dl className="grid grid-cols-5 divide-x rounded-lg border bg-sunken">
          {CLASS_LEVELS.map((level) => (
            <div key={level} className="px-3 py-2.5">
              <dt className="font-medium">
                <span className="text-muted">{level}</span> {LEVEL[level].name}
              </dt>
              <dd className="text-xs text-muted">{LEVEL[level].meaning}</dd>
            </div>
          ))}
        </dl>
        <p className="text-xs text-muted">
          L3 and L4 are for one class of fix with a proven record. A failure there rolls back, and
          drops the class to L2.
        </p>
      </Section>
      {team.domains.map((view) => (
        <DomainLevels key={view.domain.name} team={team} view={view} />
      ))}
    </>
  );
}

function DomainLevels({ team, view }: { team: Team; view: DomainView }) {
  const { name, proven_after } = view.domain;
  return (
    <Section title={name} detail={count(view.assets, "table")}>
      <div className="overflow-hidden card">
        <table className="figures table-fixed">
          <thead>
            <tr>
              <th>Class of fix</th>
              <th className="w-18">Verified</th>
              <th className="w-16">Failed</th>
              <th className="w-18">Undone</th>
              <th className="w-32">In a row</th>
              <th className="w-56 pl-6 text-left!">Level</th>
            </tr>
          </thead>
          <tbody>
            <tr>
              <td colSpan={5}>
                <Name scope={{ view }}>
                  <span className="font-medium">The whole domain</span>
                  {view.level < "L2" && <span className="text-muted">caps every class</span>}
                </Name>
              </td>
              <td className="pl-6">
                <LevelPicker team={team} scope={{ view }} />
              </td>
            </tr>
            {view.classes.map((fix) => (
              <tr key={fix.class}>
                <td>
                  <Name scope={{ view, fix }}>{CAUSE[fix.class]}</Name>
                </td>
                <Tally value={fix.record.verified} />
                <Tally value={fix.record.failed} isBad />
                <Tally value={fix.record.undone} isBad />
                <td>
                  <Streak fix={fix} needed={proven_after} />
                </td>
                <td className="pl-6">
                  <LevelPicker team={team} scope={{ view, fix }} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function Name({ scope, children }: { scope: Scope; children: ReactNode }) {
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      {children}
      {pendingRaises(scope).map((text) => (
        <Badge key={text} text={text} tone="warn" />
      ))}
    </div>
  );
}

function Tally({ value, isBad }: { value: number; isBad?: boolean }) {
  return <td className={clsx(value === 0 ? "text-faint" : isBad && "text-bad")}>{value}</td>;
}
