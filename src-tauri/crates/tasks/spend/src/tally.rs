//! Adds up amounts by day and by payer, whatever their unit, and makes a breakdown of them.

use std::collections::BTreeMap;

use countersign_base::words;
use countersign_graph::Graph;
use jiff::civil::Date;

use crate::{
    Breakdown, ModelSpend, QuerySpend, SpendUnit, Unattributed, dashboards, nodes::Payer,
    period::Period, trend,
};

pub(crate) const LISTED_QUERIES: usize = 50;
const LISTED_UNATTRIBUTED: usize = 50;

pub(crate) struct Tally {
    pub unit: SpendUnit,
    pub period: Period,
    /// With the days of the baseline.
    pub days: BTreeMap<Date, f64>,
    /// The first day of which everything was read.
    pub whole_from: Date,
    /// Each payer's amount and count within the period.
    pub payers: BTreeMap<Payer, (f64, usize)>,
    /// The daily amounts of at least the largest payers, from which a spike is explained.
    pub movers: BTreeMap<Payer, BTreeMap<Date, f64>>,
    pub queries: Vec<QuerySpend>,
    pub caveats: Vec<String>,
}

impl Tally {
    pub fn new(unit: SpendUnit, period: Period) -> Self {
        Self {
            unit,
            period,
            days: BTreeMap::new(),
            whole_from: Date::MIN,
            payers: BTreeMap::new(),
            movers: BTreeMap::new(),
            queries: Vec::new(),
            caveats: Vec::new(),
        }
    }

    /// Counts one query or run everywhere.
    pub fn charge(&mut self, day: Date, payer: Payer, amount: f64) {
        self.add_to_day(day, amount);
        if self.period.holds(day) {
            self.add_to_payer(payer.clone(), amount, 1);
        }
        self.add_to_mover(day, payer, amount);
    }

    pub fn add_to_day(&mut self, day: Date, amount: f64) {
        *self.days.entry(day).or_default() += amount;
    }

    pub fn add_to_payer(&mut self, payer: Payer, amount: f64, count: usize) {
        let known = self.payers.entry(payer).or_default();
        *known = (known.0 + amount, known.1 + count);
    }

    pub fn add_to_mover(&mut self, day: Date, payer: Payer, amount: f64) {
        *self.movers.entry(payer).or_default().entry(day).or_default() += amount;
    }

    pub fn keep_costliest_queries(&mut self) {
        self.queries.sort_by(|a, b| b.amount.total_cmp(&a.amount).then_with(|| a.id.cmp(&b.id)));
        self.queries.truncate(LISTED_QUERIES);
    }

    pub fn untagged(&self) -> f64 {
        let untagged = self.payers.iter().filter(|(payer, _)| matches!(payer, Payer::Untagged(_)));
        untagged.map(|(_, (amount, _))| amount).sum()
    }

    pub fn breakdown(&self, graph: &Graph) -> Breakdown {
        let (mut models, mut unattributed) = (Vec::new(), Vec::new());
        for (payer, &(amount, count)) in &self.payers {
            match payer.model().and_then(|id| graph.get(id)) {
                Some(asset) => models.push(ModelSpend { asset: asset.summary(), amount, count }),
                None if amount > 0.0 => {
                    unattributed.push(Unattributed { label: payer.label(graph), amount });
                }
                None => {}
            }
        }
        models.sort_by(|a, b| b.amount.total_cmp(&a.amount));
        let days = trend::days(self, graph);
        Breakdown {
            unit: self.unit,
            // An empty `sum` is minus zero, which would be printed so.
            total: days.iter().fold(0.0, |total, day| total + day.amount),
            days,
            dashboards: dashboards::fed_by(&models, graph),
            models,
            queries: self.queries.clone(),
            unattributed: shortened(unattributed),
            caveats: self.caveats.clone(),
        }
    }
}

fn shortened(mut parts: Vec<Unattributed>) -> Vec<Unattributed> {
    let largest_first = |a: &Unattributed, b: &Unattributed| b.amount.total_cmp(&a.amount);
    parts.sort_by(largest_first);
    if parts.len() > LISTED_UNATTRIBUTED {
        let rest = parts.split_off(LISTED_UNATTRIBUTED - 1);
        let label = words::count(rest.len(), "smaller part");
        parts.push(Unattributed { label, amount: rest.iter().map(|part| part.amount).sum() });
        parts.sort_by(largest_first);
    }
    parts
}

impl SpendUnit {
    /// `12.5 credits`, `3.2 TiB` or `41 minutes`.
    pub fn describe(self, amount: f64) -> String {
        let (size, name) = match self {
            Self::Credits => (1.0, "credit"),
            Self::Seconds if amount >= 7200.0 => (3600.0, "hour"),
            Self::Seconds if amount >= 120.0 => (60.0, "minute"),
            Self::Seconds if amount < 1.0 => return "under a second".to_owned(),
            Self::Seconds => (1.0, "second"),
            Self::BytesBilled => {
                let units = [(50, "PiB"), (40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
                let mut units = units.into_iter().map(|(bits, name)| (2_f64.powi(bits), name));
                match units.find(|(size, _)| amount >= *size) {
                    Some((size, name)) => {
                        return format!("{} {name}", words::amount(amount / size));
                    }
                    None => (1.0, "byte"),
                }
            }
        };
        let number = words::amount(amount / size);
        format!("{number} {name}{}", if number == "1" { "" } else { "s" })
    }
}
