//! Warehouses that stay on for too long, or are larger than their queries need.

use std::collections::BTreeMap;

use countersign_base::{Result, words};
use countersign_sql::{
    Dialect,
    time::{DAY, HOUR},
};
use countersign_warehouses::{Row, Snowflake};

use super::{GOVERNANCE_VIEWER, Size, VirtualWarehouse, ask, metering::Usage, number, sql, text};
use crate::{
    Saving, SpendGoal, SpendUnit, WarehouseSetting,
    period::{Period, day_of},
};

/// Each start is billed for a minute, so suspending sooner can cost more.
const SUSPEND_SECONDS: u32 = 60;
const MIN_IDLE_SHARE: f64 = 0.1;
const MIN_CREDITS_A_MONTH: f64 = 1.0;
const MIN_QUERIES_TO_RESIZE: f64 = 100.0;
/// After a resize, the period's queries say little about the size that it has now.
const MIN_SHARE_AT_THIS_SIZE: f64 = 0.9;
const MAX_SPILLED_SHARE: f64 = 0.01;
const MAX_QUEUED_SHARE: f64 = 0.01;

struct Evidence<'a> {
    warehouse: &'a VirtualWarehouse,
    size: Size,
    usage: Usage,
    period: Period,
}

pub(super) async fn savings(
    client: &Snowflake,
    period: Period,
    usage: &BTreeMap<String, Usage>,
    unknown: &mut Vec<String>,
) -> Result<Vec<Saving>> {
    let is_idle = |usage: &Usage| {
        usage.idle() >= usage.metered * MIN_IDLE_SHARE
            && period.monthly(usage.idle()) >= MIN_CREDITS_A_MONTH
    };
    let idle = Vec::from_iter(usage.iter().filter(|(_, usage)| is_idle(usage)));
    if idle.is_empty() {
        return Ok(Vec::new());
    }
    let warehouses = VirtualWarehouse::all(client).await?;
    let load = ask(client, sql::load(period), GOVERNANCE_VIEWER).await?;
    let pauses = ask(client, sql::pauses(period), GOVERNANCE_VIEWER).await?;
    let (mut savings, mut unseen) = (Vec::new(), Vec::new());
    for (name, &usage) in idle {
        let Some(warehouse) = warehouses.iter().find(|it| it.name == *name) else {
            unseen.push(name);
            continue;
        };
        let Some(size) = warehouse.size else { continue };
        let evidence = Evidence { warehouse, size, usage, period };
        let mut found = Vec::from_iter(evidence.suspend_sooner(&pauses));
        found.extend(evidence.shrink(&load));
        if found.len() > 1 {
            let overlap = format!("Both fixes for {name} save idle time, so they do not add up.");
            found.iter_mut().for_each(|saving| saving.cautions.push(overlap.clone()));
        }
        savings.extend(found);
    }
    if !unseen.is_empty() {
        unknown.push(format!(
            "SHOW WAREHOUSES does not list {}, so the settings were not judged. Grant the \
             connection MONITOR on each warehouse that still exists.",
            words::list(unseen)
        ));
    }
    Ok(savings)
}

impl Evidence<'_> {
    /// Replays the pauses between its queries with the shorter wait.
    fn suspend_sooner(&self, pauses: &[Row]) -> Option<Saving> {
        let VirtualWarehouse { name, auto_suspend, resumes_by_itself, .. } = self.warehouse;
        let (wait, habit) = match *auto_suspend {
            0 => (f64::INFINITY, "It never suspends".to_owned()),
            seconds => {
                (seconds.into(), format!("It suspends after {}", words::duration(seconds.into())))
            }
        };
        let sooner = f64::from(SUSPEND_SECONDS);
        if wait <= sooner || !resumes_by_itself {
            return None;
        }
        let (mut awake, mut spared, mut more_starts) = (0.0, 0.0, 0);
        for row in pauses.iter().filter(|row| text(row, 0) == name) {
            let (count, length) = (number(row, 2), number(row, 3) / number(row, 2));
            awake += count * length.min(wait);
            spared += count * (length.min(wait) - length.min(sooner));
            more_starts += if length > sooner && length <= wait { row.count(2) } else { 0 };
        }
        if spared <= 0.0 {
            return None;
        }
        // The meter and the price of the time each bound it.
        let by_price = spared / HOUR as f64 * self.size.credits_an_hour();
        let saved = by_price.min(self.usage.idle() * spared / awake);
        let [awake, spared] = [awake, spared].map(|it| SpendUnit::Seconds.describe(it));
        let basis = format!(
            "{} {habit}, which kept it on for {awake} between queries. Suspending after \
             {SUSPEND_SECONDS} seconds would have spared {spared} of that, or {}.",
            self.idleness(),
            SpendUnit::Credits.describe(saved)
        );
        let caution = format!(
            "It would have started {} more. Each start loses its cache, so some queries run slower.",
            words::count(more_starts, "time")
        );
        let title = format!("Suspend {name} after {SUSPEND_SECONDS} seconds");
        let to = SUSPEND_SECONDS.to_string();
        self.saving(WarehouseSetting::AutoSuspend, to, title, saved, basis, caution)
    }

    fn shrink(&self, load: &[Row]) -> Option<Saving> {
        let name = &self.warehouse.name;
        let smaller = self.size.smaller().filter(|_| self.warehouse.is_standard)?;
        let mut sizes = load.iter().filter(|row| text(row, 0) == name);
        let at_any_size: f64 = sizes.clone().map(|row| number(row, 2)).sum();
        let row = sizes.find(|row| Size::named(text(row, 1)) == Some(self.size))?;
        let [queries, spilled, spilled_far, ran, queued] =
            [2, 3, 4, 5, 6].map(|it| number(row, it));
        let has_room = queries >= MIN_QUERIES_TO_RESIZE.max(at_any_size * MIN_SHARE_AT_THIS_SIZE)
            && spilled <= queries * MAX_SPILLED_SHARE
            && spilled_far == 0.0
            && queued <= ran * MAX_QUEUED_SHARE;
        if !has_room {
            return None;
        }
        let saved = self.usage.idle() / 2.0;
        let basis = format!(
            "{} Of its {} queries, {} spilled to disk, and they queued for {} of their run time. \
             {} costs half as much as {}. The estimate is half of the idle credits, and supposes \
             that queries take twice as long. If they took no longer, it would be {} a month.",
            self.idleness(),
            words::amount(queries),
            words::amount(spilled),
            words::percent(queued / ran.max(1.0)),
            smaller.label(),
            self.size.label(),
            SpendUnit::Credits.describe(self.period.monthly(self.usage.metered / 2.0))
        );
        let caution = "With half of the memory, a query may spill, and then cost more than now.";
        let title = format!("Resize {name} from {} to {}", self.size.label(), smaller.label());
        let to = smaller.label().to_owned();
        self.saving(WarehouseSetting::Size, to, title, saved, basis, caution.to_owned())
    }

    fn idleness(&self) -> String {
        format!(
            "{} used {} in the {} from {}, of which {} ({}) went on idle time.",
            self.warehouse.name,
            SpendUnit::Credits.describe(self.usage.metered),
            words::count(
                self.period.until.duration_since(self.period.since).as_secs() / DAY,
                "day"
            ),
            day_of(self.period.since),
            words::amount(self.usage.idle()),
            words::percent(self.usage.idle() / self.usage.metered)
        )
    }

    /// `saved` is over the period.
    fn saving(
        &self,
        setting: WarehouseSetting,
        to: String,
        title: String,
        saved: f64,
        basis: String,
        caution: String,
    ) -> Option<Saving> {
        let warehouse = self.warehouse.name.clone();
        let verb = match setting {
            WarehouseSetting::Size => "resize",
            WarehouseSetting::AutoSuspend => "suspend",
        };
        let id = match Dialect::Snowflake.quote_ident(&warehouse) {
            plain if plain == warehouse => format!("{verb}:{}", plain.to_lowercase()),
            quoted => format!("{verb}:{quoted}"),
        };
        let estimate = self.period.monthly(saved);
        (estimate >= MIN_CREDITS_A_MONTH).then(|| Saving {
            id,
            title,
            estimate: Some(estimate),
            unit: SpendUnit::Credits,
            basis,
            cautions: vec![caution],
            assets: Vec::new(),
            goal: SpendGoal::Set { warehouse, setting, from: self.warehouse.value_of(setting), to },
        })
    }
}
