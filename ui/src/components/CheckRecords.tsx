import { BellOff } from "lucide-react";
import { Link } from "wouter";
import type { CheckRecord } from "../api/bindings";
import { useAction } from "../api/hooks";
import { describeRecord } from "../lib/records";
import { routes } from "../lib/routes";
import { Badge } from "./Badge";
import { Button } from "./Button";
import { Rows } from "./Disclosure";
import { ErrorNotice } from "./States";
import { Time } from "./Time";

type Props = { records: CheckRecord[]; first?: number; linked?: boolean };

/** How often each check has alarmed and was right. A noisy one can be muted in a click. */
export function CheckRecords({ records, first = 4, linked }: Props) {
  const save = useAction("save_check");
  return (
    <>
      <Rows items={records} first={first}>
        {({ mute, ...record }) => (
          <div key={record.check} className="row min-h-10 py-1.5">
            <span className="w-1/4 shrink-0 font-medium wrap-anywhere">
              {linked ? (
                <Link href={routes.asset(record.asset)} className="hover:underline">
                  {record.label}
                </Link>
              ) : (
                record.label
              )}
            </span>
            <div className="mr-auto min-w-0">
              <p className="text-muted">{describeRecord(record)}</p>
              {mute && <p className="text-xs text-warn">It is seldom right. Consider muting it.</p>}
            </div>
            {record.is_muted && <Badge text="Muted" />}
            {mute && (
              <Button
                small
                icon={BellOff}
                aria-label={`Mute ${record.label}`}
                disabled={save.isPending}
                onClick={() => save.mutate({ rule: mute })}
              >
                Mute
              </Button>
            )}
            <span className="min-w-28 shrink-0 text-right text-xs text-faint">
              Latest: <Time at={record.last_alarm_at} />
            </span>
          </div>
        )}
      </Rows>
      <ErrorNotice error={save.error} />
    </>
  );
}
