use countersign_api::{SavingView, SpendView};
use countersign_base::words::{self, amount};
use countersign_spend::{Breakdown, SpendUnit};

use super::{Show, findings_if, section, standing, table, when};
use crate::reply::Exit;

const LISTED: usize = 15;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

fn quantity(value: f64, unit: SpendUnit) -> String {
    match unit {
        SpendUnit::Credits => format!("{} credits", amount(value)),
        SpendUnit::BytesBilled => format!("{} GiB", amount(value / f64::from(1 << 30))),
        SpendUnit::Seconds if value < 120.0 => format!("{} s", amount(value)),
        SpendUnit::Seconds => words::duration(value as i64),
    }
}

fn breakdown(heading: &str, spend: &Breakdown) -> String {
    let of = |value| quantity(value, spend.unit);
    let highest = spend.days.iter().map(|day| day.amount).fold(f64::MIN_POSITIVE, f64::max);
    let trend: String =
        spend.days.iter().map(|day| BARS[((day.amount / highest * 7.0) as usize).min(7)]).collect();
    let spikes = spend
        .days
        .iter()
        .filter_map(|day| Some([day.day.to_string(), of(day.amount), day.spike.clone()?]));
    let models = spend.models.iter().map(|it| [it.asset.name.clone(), of(it.amount)]);
    let dashboards = spend.dashboards.iter().map(|it| {
        [
            it.asset.name.clone(),
            of(it.share),
            format!("of {} in {}", of(it.upstream), words::count(it.models, "model")),
        ]
    });
    let queries = spend.queries.iter().map(|it| {
        [it.id.clone(), of(it.amount), it.model.clone().unwrap_or_else(|| it.user.clone())]
    });
    let unattributed = spend.unattributed.iter().map(|it| [it.label.clone(), of(it.amount)]);
    [
        format!("\n{heading}: {}\n  {trend}\n", of(spend.total)),
        section("Spikes", table(spikes)),
        section("By model", table(models.take(LISTED))),
        section("By dashboard", table(dashboards.take(LISTED))),
        section("Costliest queries", table(queries.take(LISTED))),
        section("Not attributed", table(unattributed.take(LISTED))),
        section("Note", &spend.caveats),
    ]
    .concat()
}

fn saving(SavingView { saving, proposal }: &SavingView) -> String {
    let estimate = saving
        .estimate
        .map(|it| format!(" It would save about {} in 30 days.", quantity(it, saving.unit)));
    let next = proposal.as_ref().map_or(format!("countersign spend fix {}", saving.id), standing);
    format!("{}.{}\n  {}\n  {next}", saving.title, estimate.unwrap_or_default(), saving.basis)
}

impl Show for SpendView {
    fn show(&self) -> String {
        let Some(report) = &self.report else { return "Spend has not been measured.".to_owned() };
        [
            format!("From {} to {}\n", when(report.since), when(report.until)),
            report.metered.as_ref().map(|it| breakdown("Warehouse spend", it)).unwrap_or_default(),
            breakdown("dbt run time", &report.run_time),
            section("Could not tell", &report.unknown),
            section("Savings", self.savings.iter().map(saving)),
        ]
        .concat()
    }

    fn exit(&self) -> Exit {
        findings_if(self.report.as_ref().is_some_and(|report| !report.unknown.is_empty()))
    }
}
