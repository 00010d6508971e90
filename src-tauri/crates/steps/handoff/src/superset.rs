//! A cached chart shows the wrong number until its timeout.

use countersign_base::words;
use countersign_graph::{NoteBody, Refresh};
use countersign_sql::time::{self, HOUR};

use crate::{Handoff, HandoffAction, holder::Holder};

impl Holder<'_> {
    pub(super) fn cached(&self) -> Handoff {
        let name = &self.asset.name;
        let noted = self.notes().find_map(|note| match note {
            NoteBody::CacheTimeout { seconds } => Some(vec![Some(i64::from(*seconds))]),
            _ => None,
        });
        // A chart's own timeout outranks its dataset's.
        let charts: Vec<_> =
            self.shown_by.iter().skip(1).filter_map(|asset| asset.refresh.as_ref()).collect();
        let settings = if charts.is_empty() {
            vec![self.asset.refresh.as_ref().unwrap_or(&Refresh::Unknown)]
        } else {
            charts
        };
        let timeouts = settings.into_iter().filter_map(|refresh| match refresh {
            Refresh::Uncached => None,
            Refresh::Cached { seconds } => Some(*seconds),
            _ => Some(None),
        });
        let timeouts = noted.unwrap_or_else(|| timeouts.collect());
        if timeouts.is_empty() {
            return self.step(
                HandoffAction::None,
                format!("Nothing that shows {name} is cached."),
                "Nothing to do.",
            );
        }
        // Zero means that the cache never expires.
        let longest =
            timeouts.iter().copied().collect::<Option<Vec<_>>>().and_then(|all| {
                all.into_iter().max_by_key(|s| if *s == 0 { i64::MAX } else { *s })
            });
        let length = match longest {
            None => "for the server's default time".to_owned(),
            Some(0) => "with no expiry".to_owned(),
            Some(seconds) => format!("for {}", words::duration(seconds)),
        };
        let mut handoff = self.step(
            HandoffAction::ForceRefresh,
            format!("Charts on {name} are cached {length}."),
            "",
        );
        let shown = if handoff.dashboards.is_empty() {
            format!("each chart on {name}")
        } else {
            words::list(&handoff.dashboards)
        };
        handoff.instruction = format!("Open {shown}, and force a refresh from its menu.");
        handoff.copy = Some(format!(
            "The data under {shown} has been rebuilt. Please force a refresh, as its charts are cached {length}."
        ));
        handoff.cache_expires_at = longest
            .filter(|seconds| *seconds > 0)
            .map(|seconds| time::shifted(self.rebuild.now, seconds));
        let is_long = longest.is_none_or(|seconds| seconds == 0 || seconds > HOUR);
        handoff.hardening = is_long.then(|| {
            format!(
                "Set the cache timeout of {name} to an hour, or clear its cache after each dbt run."
            )
        });
        handoff
    }
}
