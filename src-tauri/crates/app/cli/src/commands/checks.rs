//! Checking, and the calendar that checks go by.

use std::io::{self, Write};

use countersign_api::{CalendarView, Check, CheckReport, Nothing};
use countersign_base::{Code, Error, Result};
use countersign_detect::SpecialDays;

use super::Session;
use crate::{
    args::Calendar,
    show::Show,
    terminal::{ask, printable},
};

impl Session<'_> {
    pub(super) async fn check(&self, sweep: bool) -> Result<CheckReport> {
        let (client, job) = (self.client, self.job);
        // Whatever is wrong with these two, the check itself says better.
        if client.inbox(Nothing {}, job).await.is_ok_and(|inbox| inbox.last_check.is_none())
            && let Ok(estimate) = client.estimate(Nothing {}, job).await
            && estimate.is_large
        {
            writeln!(io::stderr(), "{}", printable(&estimate.show())).ok();
            if self.host.is_attended && !ask("Go on? [y/N]")?.to_lowercase().starts_with('y') {
                let hint =
                    "To read less, give the largest tables `window_days` or `watch = false`.";
                return Err(Error::new(Code::Cancelled, "Nothing was checked.", hint));
            }
        }
        client.check(Check { sweep: Some(sweep) }, job).await
    }

    pub(super) async fn calendar(&self, command: Option<Calendar>) -> Result<CalendarView> {
        let view = self.client.calendar(Nothing {}, self.job).await?;
        let Some(command) = command else { return Ok(view) };
        let mut calendar = view.calendar;
        let mut take_out = |name: &str| {
            let named = calendar
                .special_days
                .extract_if(.., |days| days.name.eq_ignore_ascii_case(name.trim()));
            named.count()
        };
        match command {
            Calendar::Country { code } => calendar.country = code,
            Calendar::Add { name, from, to, yearly, expect } => {
                take_out(&name);
                calendar.special_days.push(SpecialDays {
                    name: name.trim().to_owned(),
                    from,
                    to,
                    yearly,
                    expect,
                });
            }
            Calendar::Remove { name } if take_out(&name) == 0 => {
                let message = format!("No special days are called \"{name}\".");
                return Err(Error::new(
                    Code::NotFound,
                    message,
                    "List them with `countersign calendar`.",
                ));
            }
            Calendar::Remove { .. } => {}
        }
        self.client.save_calendar(calendar, self.job).await?;
        self.client.calendar(Nothing {}, self.job).await
    }
}
