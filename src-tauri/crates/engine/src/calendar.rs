//! The team's country and its own special days.

use std::{cmp::Reverse, collections::BTreeMap};

use countersign_api::{CalendarView, TeamCalendar};
use countersign_base::Result;
use countersign_baseline::Country;

use crate::{
    config::{ConfigFile, Holidays},
    records::{METRICS, TABLES},
    workspace::Workspace,
};

pub(crate) fn blank() -> CalendarView {
    CalendarView {
        calendar: TeamCalendar { country: None, special_days: Vec::new() },
        in_use: Vec::new(),
        countries: Country::all().map(|country| country.code().to_owned()).collect(),
    }
}

pub(crate) fn set_country(file: &mut ConfigFile, country: Option<&str>) -> Result<()> {
    let spelt = |code: &str| {
        Country::named(code).map_or(code.trim().to_lowercase(), |it| it.code().to_owned())
    };
    countersign_detect::calendar(country, &[], [])?;
    file.set_table(
        "calendar",
        &Holidays { country: country.map(spelt).filter(|it| !it.is_empty()) },
    )
}

impl Workspace {
    pub async fn calendar(&self) -> Result<CalendarView> {
        let (tables, metrics) = (self.store.all(&TABLES).await?, self.store.all(&METRICS).await?);
        let of_metrics = metrics.iter().flat_map(|it| it.memory.segments.values());
        let mut counts = BTreeMap::<&str, usize>::new();
        for country in tables
            .iter()
            .map(|it| &it.memory.volume)
            .chain(of_metrics)
            .filter_map(|it| it.country())
        {
            *counts.entry(country.code()).or_default() += 1;
        }
        let mut in_use = Vec::from_iter(counts.keys().map(|code| (*code).to_owned()));
        in_use.sort_by_key(|code| Reverse(counts[code.as_str()]));
        let config = self.config()?;
        let calendar =
            TeamCalendar { country: config.holidays.country, special_days: config.special_days };
        Ok(CalendarView { calendar, in_use, ..blank() })
    }

    /// An entry that stays keeps its place and its comment.
    pub fn save_calendar(&self, wanted: &TeamCalendar) -> Result<()> {
        countersign_detect::calendar(wanted.country.as_deref(), &wanted.special_days, [])?;
        let (config, mut file) = (self.config()?, ConfigFile::open(&self.root)?);
        if config.holidays.country != wanted.country {
            set_country(&mut file, wanted.country.as_deref())?;
        }
        for (place, days) in config.special_days.iter().enumerate().rev() {
            if !wanted.special_days.contains(days) {
                file.remove("special_days", place)?;
            }
        }
        for days in wanted.special_days.iter().filter(|days| !config.special_days.contains(days)) {
            file.put("special_days", None, days)?;
        }
        file.save()
    }
}
