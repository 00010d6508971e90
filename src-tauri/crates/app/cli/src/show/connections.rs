use countersign_api::{ConnectionStatus, ConnectionView};
use countersign_base::words;
use countersign_connection::{Field, Kind};

use super::{Show, findings_if, lines_or, section, table, when};
use crate::reply::Exit;

impl Show for &Kind {
    fn show(&self) -> String {
        let field = |field: &Field| {
            let need = if field.is_required { "required" } else { "" };
            [field.key.to_owned(), need.to_owned(), field.hint.to_owned()]
        };
        [
            format!("{}\n", self.label),
            section("Settings", table(self.fields.iter().map(field))),
            section("Secret", self.secret),
            section("Least privileges", [self.privileges]),
        ]
        .concat()
    }
}

impl Show for ConnectionView {
    fn show(&self) -> String {
        let untested =
            format!("It is saved. Try it with `countersign connections test {}`.", self.name);
        format!("{}: {}", self.name, self.status.as_ref().map_or(untested, status))
    }

    fn exit(&self) -> Exit {
        match self.status.as_ref().map(|status| &status.health) {
            Some(None) => Exit::Refused,
            health => findings_if(health.is_some_and(|it| it.iter().any(|it| !it.is_healthy))),
        }
    }
}

impl Show for Vec<ConnectionView> {
    fn show(&self) -> String {
        let row = |view: &ConnectionView| {
            let kind = format!("{}{}", view.kind, if view.is_in_use { "" } else { " (not used)" });
            let last =
                view.status.as_ref().map(|last| format!("{}: {}", when(last.at), status(last)));
            [view.name.clone(), kind, last.unwrap_or_else(|| "Not tested.".to_owned())]
        };
        lines_or(table(self.iter().map(row)), "There are no connections.")
    }
}

fn status(status: &ConnectionStatus) -> String {
    let health = status.health.iter().map(|health| {
        format!("{} {}", if health.is_healthy { "Healthy." } else { "Unhealthy." }, health.summary)
    });
    let error =
        status.error.iter().map(|it| format!("Could not check. {} {}", it.message, it.hint));
    let unsent =
        (status.unsent > 0).then(|| format!("Unsent: {}.", words::count(status.unsent, "message")));
    health.chain(error).chain(unsent).collect::<Vec<_>>().join(" ")
}
