use countersign_api::{Contact, DashboardState, DashboardStatus, Overview};
use countersign_base::words::when;

use super::{Show, findings_if, lines_or, table, word};
use crate::reply::Exit;

impl Show for Overview {
    fn show(&self) -> String {
        let (checked, tables) = (self.coverage.checked, self.coverage.tables);
        let lines = lines_or(dashboards(&self.dashboards), "No dashboard is known.");
        format!("{lines}\n\nOf the tables that they read, {checked} of {tables} are checked.")
    }

    fn exit(&self) -> Exit {
        findings_if(self.dashboards.iter().any(|it| it.state != DashboardState::Right))
    }
}

pub(super) fn dashboards(all: &[DashboardStatus]) -> Vec<String> {
    table(all.iter().map(|it| {
        let next = [("Refreshes", it.next_refresh), ("Mailed", it.next_mail)];
        let next =
            next.into_iter().filter_map(|(what, at)| Some(format!(" {what} at {}.", when(at?))));
        [word(it.state), it.asset.name.clone(), it.reason.clone() + &String::from_iter(next)]
    }))
}

impl Show for Vec<Contact> {
    fn show(&self) -> String {
        let row = |Contact { name, email, slack }| {
            [name, email.unwrap_or_else(|| "no address".to_owned()), slack.unwrap_or_default()]
        };
        lines_or(table(self.iter().cloned().map(row)), "There are no members or BI owners yet.")
    }
}
