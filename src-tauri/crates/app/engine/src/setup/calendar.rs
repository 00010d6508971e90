//! The team's country and its own special days.

use std::{cmp::Reverse, collections::BTreeMap};

use countersign_api::{CalendarView, TeamCalendar};
use countersign_base::Result;
use countersign_baseline::Country;

use super::Setup;
use crate::{
    config::{ConfigFile, Holidays},
    records::{METRICS, TABLES},
};

pub(crate) fn blank_calendar() -> CalendarView {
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

impl Setup {
    pub async fn calendar(&self) -> Result<CalendarView> {
        let (tables, metrics) = (self.store.all(&TABLES).await?, self.store.all(&METRICS).await?);
        let of_metrics = metrics.iter().flat_map(|it| it.learned.segments.values());
        let mut counts = BTreeMap::<&str, usize>::new();
        for country in tables
            .iter()
            .map(|it| &it.learned.volume)
            .chain(of_metrics)
            .filter_map(|it| it.country())
        {
            *counts.entry(country.code()).or_default() += 1;
        }
        let mut in_use = Vec::from_iter(counts.keys().map(|code| (*code).to_owned()));
        in_use.sort_by_key(|code| Reverse(counts[code.as_str()]));
        let config = self.env.config()?;
        let calendar =
            TeamCalendar { country: config.holidays.country, special_days: config.special_days };
        Ok(CalendarView { calendar, in_use, ..blank_calendar() })
    }

    /// An entry that stays keeps its place and its comment.
    pub fn save_calendar(&self, wanted: &TeamCalendar) -> Result<()> {
        countersign_detect::calendar(wanted.country.as_deref(), &wanted.special_days, [])?;
        let (config, mut file) = (self.env.config()?, ConfigFile::open(&self.env.root)?);
        if config.holidays.country != wanted.country {
            set_country(&mut file, wanted.country.as_deref())?;
        }
        file.replace("special_days", &config.special_days, &wanted.special_days)?;
        file.save()
    }
}
