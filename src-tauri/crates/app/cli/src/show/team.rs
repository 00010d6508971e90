use countersign_api::{DomainView, Me, Standing, Team, Vote};
use countersign_base::words;
use countersign_ledger::{KeyState, Member, Stop, TrackRecord};

use super::{Show, section, table, when};

impl Show for Me {
    fn show(&self) -> String {
        let Self { person, fingerprint, standing } = self;
        let standing = match standing {
            Standing::Admin => "You are an admin of this workspace.".to_owned(),
            Standing::Member => "You are a member of this workspace.".to_owned(),
            Standing::Applicant => format!(
                "You have asked to join. Tell an admin the fingerprint in person, to run:\n  \
                 countersign people admit {fingerprint}"
            ),
            Standing::Declined => "An admin has turned down your request to join.".to_owned(),
            Standing::Stranger | Standing::Revoked => "This key does not count here.".to_owned(),
        };
        format!("{} ({fingerprint})\n{}\n{standing}", person.name, person.public_key)
    }
}

pub fn people(team: &Team) -> String {
    let Some(root) = &team.root else {
        return "Nobody has a key yet. Start with `countersign init --name \"Your name\"`.".into();
    };
    let member = |member: &Member| {
        let owned = team.domains.iter().filter(|view| view.domain.owners.contains(&member.name));
        let owned = words::list(owned.map(|view| &view.domain.name));
        let key = member.keys.last();
        let role = match key.map(|key| key.state) {
            Some(KeyState::Current) if member.is_admin => "admin",
            Some(KeyState::Current) => "member",
            _ => "revoked",
        };
        let owns = if owned.is_empty() { owned } else { format!("owns {owned}") };
        let fingerprint = key.map(|key| key.fingerprint.clone()).unwrap_or_default();
        [member.name.clone(), role.to_owned(), fingerprint, owns]
    };
    let applicants = team.people.applicants.iter();
    let applicants =
        applicants.map(|it| [it.name.clone(), it.key.fingerprint.clone(), when(it.key.since)]);
    let recovery = team.people.recovery_key.as_ref().map_or("none", |key| &key.fingerprint);
    format!(
        "{}\n{}\nRecovery key: {recovery}\nLedger root: {root}",
        table(team.people.members.iter().map(member)).join("\n"),
        section("Asking to join", table(applicants))
    )
}

pub fn domains(team: &Team) -> String {
    let show = |DomainView { domain, assets, .. }: &DomainView| {
        let selectors = words::list(domain.selectors.iter().map(ToString::to_string));
        let selectors =
            if domain.is_default() { "what no other domain selects" } else { &selectors };
        let escalation = Some(domain.escalation.as_str()).filter(|contact| !contact.is_empty());
        let owners = Some(words::list(&domain.owners)).filter(|owners| !owners.is_empty());
        let facts = [
            ("Holds", format!("{selectors} ({})", words::count(*assets, "table"))),
            (
                "Signed by",
                format!("{} of {}", domain.quorum, owners.as_deref().unwrap_or("nobody")),
            ),
            ("Requests live", words::count(domain.lifetime_hours, "hour")),
            ("Escalates to", escalation.unwrap_or("the admins").to_owned()),
        ];
        section(&domain.name, table(facts.map(|(label, fact)| [label.to_owned(), fact])))
    };
    team.domains.iter().map(show).collect::<String>().trim_start().to_owned()
}

pub fn autonomy(team: &Team) -> String {
    let show = |view: &DomainView| {
        let votes = |votes: &[Vote]| {
            let quorum = view.domain.quorum;
            let vote =
                |it: &Vote| format!("{} signed for {}, which takes {quorum}. ", it.by, it.level);
            votes.iter().map(vote).collect::<String>()
        };
        let classes = view.classes.iter().map(|class| {
            let TrackRecord { verified, failed, undone, in_a_row } = class.record;
            let record = format!(
                "{verified} verified, {failed} failed, {undone} undone; {in_a_row} in a row, of {}",
                view.domain.proven_after
            );
            [class.class.name().to_owned(), class.level.to_string(), record, votes(&class.votes)]
        });
        let heading = format!("{} is at {}. {}", view.domain.name, view.level, votes(&view.votes));
        section(heading.trim_end(), table(classes))
    };
    let levels: String = team.domains.iter().map(show).collect();
    (levels + &section("Note", team.stop.iter().map(stop))).trim_start().to_owned()
}

pub fn stop(Stop { by, at, reason }: &Stop) -> String {
    format!("{by} paused automation at {}: {reason}", when(*at))
}
