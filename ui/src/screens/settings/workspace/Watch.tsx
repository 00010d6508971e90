import { useAction } from "../../../api/hooks";
import { Dot } from "../../../components/Badge";
import { Toggle } from "../../../components/Fields";
import { Section } from "../../../components/Page";
import { Prose } from "../../../components/Prose";
import { ErrorNotice } from "../../../components/States";
import { Time } from "../../../components/Time";
import { schedule } from "../../../lib/conductor";
import { useConductor } from "../../../lib/useConductor";
import { useWorkspace } from "../../../lib/workspace";
import { SettingRow } from "../SettingRow";

const WATCH_HERE = "Watch while this window is open";

export function Watch() {
  const { watch, is_reviewer } = useWorkspace();
  const setWatching = useAction("set_watching");
  return (
    <Section title="Watch" detail="A conductor checks, proposes and reruns unattended">
      <div className="rows">
        <Heartbeat />
        {!is_reviewer && (
          <>
            <SettingRow
              title={WATCH_HERE}
              action={
                <Toggle
                  label={WATCH_HERE}
                  value={watch.is_on}
                  onChange={(is_on) => setWatching.mutate({ is_on })}
                />
              }
            >
              <Prose text="To watch with every laptop shut, run `countersign watch` on a server." />
            </SettingRow>
            <SettingRow title={schedule(watch.every_minutes)}>
              <Prose text="Set `every_minutes` under `[watch]` in countersign.toml to change it." />
            </SettingRow>
          </>
        )}
      </div>
      <ErrorNotice error={setWatching.error} />
    </Section>
  );
}

function Heartbeat() {
  const { heartbeat } = useWorkspace().watch;
  const conductor = useConductor();
  return (
    <SettingRow
      title={
        <>
          {conductor.text} <Dot {...conductor} />
        </>
      }
    >
      {heartbeat && (
        <>
          Last heard from {heartbeat.machine} <Time at={heartbeat.at} />.{" "}
        </>
      )}
      {!conductor.isAlive && "Nothing is checked or rerun by itself."}
      <div className="pt-2 text-ink empty:hidden">
        <ErrorNotice error={heartbeat?.error ?? null} />
      </div>
    </SettingRow>
  );
}
