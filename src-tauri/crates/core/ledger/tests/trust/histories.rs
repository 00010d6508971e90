//! Named histories, each accepted or refused. The rules that need a checkout, a moved base and a
//! merge that differs from what was signed, are rows of the product's own table too.

use countersign_base::{
    Code::{self, *},
    Digest, Result,
};
use countersign_ledger::{
    Author, Domain, Entry, Event, History, Level, Link, Permission, PolicyChange, RuleChange,
    RuleKind, SignedPayload, SigningKey,
};

use crate::team::{CLASS, Team, domain, fix, started};

type Row = (&'static str, Option<Code>, fn(&mut Team) -> Result<()>);

fn play(rows: &[Row]) {
    let team = Team::new();
    for (name, refusal, history) in rows {
        let mut team = team.clone();
        let outcome = history(&mut team);
        assert_eq!(outcome.as_ref().err().map(|error| error.code), *refusal, "{name}: {outcome:?}");
        History::verify(&team.links).expect(name);
    }
}

fn marketing() -> SignedPayload {
    fix("fix-1", &["marketing"])
}

fn finance() -> SignedPayload {
    fix("fix-1", &["finance"])
}

fn sign_and_run(team: &mut Team, signers: &[&str], terms: &SignedPayload) -> Result<()> {
    signers.iter().try_for_each(|signer| team.approve(signer, terms))?;
    team.run(terms)
}

/// Signs, lets something happen, and then tries the rerun.
fn after_signing(team: &mut Team, then: impl FnOnce(&mut Team) -> Result<()>) -> Result<()> {
    team.approve("Marketer", &marketing()).unwrap();
    then(team).unwrap();
    team.run(&marketing())
}

fn run_edited(team: &mut Team, edit: fn(&mut SignedPayload)) -> Result<()> {
    let mut terms = marketing();
    team.approve("Marketer", &terms).unwrap();
    edit(&mut terms);
    team.run(&terms)
}

/// Raises marketing to L4, lets something happen, and then tries an unsigned rerun.
fn at_l4(team: &mut Team, then: impl FnOnce(&mut Team) -> Result<()>) -> Result<()> {
    team.trust_marketing(Level::L4).unwrap();
    then(team).unwrap();
    team.run(&marketing())
}

fn by(team: &mut Team, name: &str) -> Author {
    team.person(name).into()
}

fn rotate(team: &mut Team, name: &str, new: &str) -> Result<()> {
    let public_key = team.key(new).public_key();
    team.sign_change(name, PolicyChange::Rotate { public_key })
}

fn lower(team: &mut Team, class: Option<&str>, level: Level) -> Result<()> {
    team.log(Event::Lowered { domain: "marketing".into(), class: class.map(Into::into), level })
}

fn stop(team: &mut Team) -> Result<()> {
    team.log(Event::Stopped { reason: "A drill".into() })
}

fn id() -> String {
    "fix-1".to_owned()
}

#[test]
#[rustfmt::skip]
fn approvals() {
    play(&[
        ("the domain's owner", None, |t| sign_and_run(t, &["Marketer"], &marketing())),
        ("an asset in no domain", None, |t| sign_and_run(t, &["Admin"], &fix("fix-1", &["hr"]))),
        ("unsigned", Some(BadSignature), |t| t.run(&marketing())),
        ("wrong owner", Some(NotAnOwner), |t| t.approve("Treasurer", &marketing())),
        ("an admin who is no owner", Some(NotAnOwner), |t| t.approve("Admin", &marketing())),
        ("a stranger", Some(NotAnOwner), |t| t.approve("Stranger", &marketing())),
        ("a quorum", None, |t| sign_and_run(t, &["Treasurer", "Auditor"], &finance())),
        ("short of a quorum", Some(QuorumNotMet), |t| sign_and_run(t, &["Treasurer"], &finance())),
        ("one owner twice", Some(WrongState), |t| sign_and_run(t, &["Auditor", "Auditor"], &finance())),
        ("one owner with two keys", Some(WrongState), |t| {
            t.approve("Auditor", &finance()).unwrap();
            rotate(t, "Auditor", "next").unwrap();
            t.approve("next", &finance())
        }),
        ("both domains", None, |t| {
            sign_and_run(t, &["Treasurer", "Auditor", "Marketer"], &fix("fix-1", &["finance", "marketing"]))
        }),
        ("one of two domains", Some(QuorumNotMet), |t| {
            sign_and_run(t, &["Treasurer", "Auditor"], &fix("fix-1", &["finance", "marketing"]))
        }),
        ("self-approval", Some(SelfApproval), |t| {
            let author = by(t, "Marketer");
            t.approve("Marketer", &SignedPayload { author, ..marketing() })
        }),
        ("self-approval under another name and a newer key", Some(SelfApproval), |t| {
            let author = Author { name: "Someone".into(), ..by(t, "Marketer") };
            rotate(t, "Marketer", "next").unwrap();
            t.approve("next", &SignedPayload { author, ..marketing() })
        }),
        ("an edit of one's own edit", Some(SelfApproval), |t| {
            let (author, coauthors) = (by(t, "Clerk"), vec![by(t, "Marketer")]);
            t.approve("Marketer", &SignedPayload { author, coauthors, ..marketing() })
        }),
        ("a revoked key signs", Some(KeyRevoked), |t| {
            t.revoke("Marketer").unwrap();
            t.approve("Marketer", &marketing())
        }),
        ("revoked after signing", Some(KeyRevoked), |t| after_signing(t, |t| t.revoke("Marketer"))),
        ("rotated after signing", None, |t| after_signing(t, |t| rotate(t, "Marketer", "next"))),
        ("a rotated key signs", Some(KeyRevoked), |t| {
            rotate(t, "Marketer", "next").unwrap();
            t.approve("Marketer", &marketing())
        }),
        ("no longer an owner", Some(QuorumNotMet), |t| {
            after_signing(t, |t| t.set_domain(domain("marketing", &["Clerk"], 1)))
        }),
        ("expired", Some(Expired), |t| after_signing(t, |t| { t.wait(48); Ok(()) })),
        ("signed too late", Some(Expired), |t| { t.wait(48); t.approve("Marketer", &marketing()) }),
        ("older than the domain's lifetime", Some(Expired), |t| {
            t.set_domain(Domain { lifetime_hours: 1, ..domain("marketing", &["Marketer"], 1) }).unwrap();
            after_signing(t, |t| { t.wait(1); Ok(()) })
        }),
        ("replayed", Some(AlreadyUsed), |t| after_signing(t, |t| t.run(&marketing()))),
        ("replayed for another proposal", Some(BadSignature), |t| run_edited(t, |it| it.proposal = "fix-2".into())),
        ("rejected", Some(WrongState), |t| after_signing(t, |t| t.log(Event::Rejected { proposal: id() }))),
        ("sent back", Some(WrongState), |t| after_signing(t, |t| t.log(Event::ChangesRequested { proposal: id() }))),
        ("revised", Some(WrongState), |t| after_signing(t, |t| t.log(Event::Withdrawn { proposal: id() }))),
        ("from before a rewind", Some(BadSignature), |t| {
            after_signing(t, |t| t.log(Event::Rewound).and(t.sign_change("Admin", PolicyChange::Resume)))
        }),
        ("edited diff", Some(DigestMismatch), |t| run_edited(t, |it| it.diff_sha256 = Digest::of("x"))),
        ("moved base", Some(DigestMismatch), |t| run_edited(t, |it| it.files[0].before = Some(Digest::of("x")))),
        ("another merge", Some(DigestMismatch), |t| run_edited(t, |it| it.files[0].after = Some(Digest::of("x")))),
        ("edited rerun", Some(DigestMismatch), |t| run_edited(t, |it| it.rerun[0].push("--full-refresh".into()))),
        ("edited undo", Some(DigestMismatch), |t| run_edited(t, |it| it.undo.diff_sha256 = Digest::of("x"))),
        ("edited expiry", Some(DigestMismatch), |t| run_edited(t, |it| it.expires_at = jiff::Timestamp::MAX)),
        ("the demo's key", Some(DemoKey), |t| {
            t.history.approve(marketing(), &SigningKey::for_demo().unwrap(), t.now).map(drop)
        }),
    ]);
}

#[test]
#[rustfmt::skip]
fn people_and_domains() {
    fn admit(t: &mut Team, by: &str, name: &str, key: &str) -> Result<()> {
        let person = countersign_ledger::Person::new(name, &t.key(key).public_key())?;
        t.sign_change(by, PolicyChange::Admit { person, is_admin: false, owns: vec!["marketing".into()] })
    }
    fn recover(t: &mut Team, with: &str) -> Result<()> {
        let public_key = t.key("recovery").public_key();
        t.sign_change("Admin", PolicyChange::SetRecoveryKey { public_key }).unwrap();
        let (change, key) = (PolicyChange::Recover { public_key: t.key("next").public_key() }, t.key(with));
        t.write(t.history.sign_change_as("Admin", change, &key, t.now)?)
    }
    play(&[
        ("an applicant signs", Some(NotAnOwner), |t| {
            let key = t.key("Newcomer");
            t.write(t.history.sign_change_as("Newcomer", PolicyChange::Ask, &key, t.now).unwrap()).unwrap();
            t.approve("Newcomer", &marketing())
        }),
        ("added by an admin", None, |t| {
            admit(t, "Admin", "Newcomer", "Newcomer").and(t.approve("Newcomer", &marketing()))
        }),
        ("added by an owner", Some(NotAnAdmin), |t| admit(t, "Marketer", "Newcomer", "Newcomer")),
        ("added by themselves", Some(NotAnAdmin), |t| admit(t, "Newcomer", "Newcomer", "Newcomer")),
        ("a second name for a key", Some(Conflict), |t| admit(t, "Admin", "Newcomer", "Clerk")),
        ("a second key for a name", Some(Conflict), |t| admit(t, "Admin", "CLERK!", "next")),
        ("a revoked key again", Some(Conflict), |t| t.revoke("Clerk").and(admit(t, "Admin", "Clerk", "Clerk"))),
        ("a lost key replaced", None, |t| {
            t.revoke("Marketer").and(admit(t, "Admin", "Marketer", "next")).and(t.approve("next", &marketing()))
        }),
        ("revoking oneself", None, |t| t.sign_change("Clerk", PolicyChange::Revoke { name: "Clerk".into() })),
        ("revoking another", Some(NotAnAdmin), |t| t.sign_change("Clerk", PolicyChange::Revoke { name: "Auditor".into() })),
        ("the last admin leaves", Some(WrongState), |t| t.revoke("Admin")),
        ("making oneself an admin", Some(NotAnAdmin), |t| {
            t.sign_change("Clerk", PolicyChange::SetAdmin { name: "Clerk".into(), is_admin: true })
        }),
        ("recovered", None, |t| recover(t, "recovery").and(admit(t, "next", "Newcomer", "Newcomer"))),
        ("the lost key after recovery", Some(KeyRevoked), |t| recover(t, "recovery").and(t.revoke("Clerk"))),
        ("recovered with another key", Some(NotAnAdmin), |t| recover(t, "Clerk")),
        ("the recovery key approves", Some(NotAnOwner), |t| {
            recover(t, "recovery").and(t.approve("recovery", &fix("fix-1", &["hr"])))
        }),
        ("an owner edits their domain", Some(NotAnAdmin), |t| {
            t.sign_change("Auditor", PolicyChange::SetDomain { domain: domain("finance", &["Auditor"], 1) })
        }),
        ("a quorum of none", Some(BadInput), |t| t.set_domain(domain("finance", &["Auditor"], 0))),
        ("a quorum beyond the owners", Some(BadInput), |t| t.set_domain(domain("finance", &["Auditor"], 2))),
        ("revocations shrink no quorum", Some(QuorumNotMet), |t| {
            t.revoke("Controller").and(t.revoke("Treasurer")).and(sign_and_run(t, &["Auditor"], &finance()))
        }),
        ("founded twice", Some(WrongState), |t| t.sign_change("Admin", PolicyChange::Found)),
    ]);
}

#[test]
#[rustfmt::skip]
fn levels_and_the_stop() {
    fn merge(t: &mut Team, level: Level) -> Result<()> {
        t.trust_marketing(level).unwrap();
        t.history.authorise(&marketing(), Permission::UnaskedMerge, t.now).map(drop)
    }
    fn prove_finance(t: &mut Team) {
        let first = fix("fix-0", &["finance"]);
        sign_and_run(t, &["Treasurer", "Auditor"], &first).and(t.verify(&first, true)).unwrap();
    }
    fn begin(t: &mut Team) -> Result<()> {
        t.history.ensure_may_begin(t.history.proposal("fix-1").dispatch.as_ref().unwrap(), false)
    }
    fn roll_back(t: &mut Team) -> Result<()> {
        t.history.authorise_rollback("fix-1")?;
        t.log(Event::RollbackStarted { proposal: id() })
    }
    play(&[
        ("L3 reruns", None, |t| t.trust_marketing(Level::L3).and(t.run(&marketing()))),
        ("L3 commits", Some(BadSignature), |t| merge(t, Level::L3)),
        ("L4 commits", None, |t| merge(t, Level::L4)),
        ("raised without a record", Some(Unproven), |t| t.raise("Marketer", "marketing", Level::L3)),
        ("a record of reruns that never ran", Some(Unproven), |t| {
            t.verify(&marketing(), true).and(t.raise("Marketer", "marketing", Level::L3))
        }),
        ("raised by an admin who is no owner", Some(NotAnOwner), |t| {
            t.trust_marketing(Level::L3).and(t.raise("Admin", "marketing", Level::L4))
        }),
        ("a whole domain at L3", Some(BadInput), |t| {
            t.sign_change("Marketer", PolicyChange::Raise { domain: "marketing".into(), class: None, level: Level::L3 })
        }),
        ("raised short of a quorum", Some(BadSignature), |t| {
            prove_finance(t);
            t.raise("Auditor", "finance", Level::L3).and(t.raise("Auditor", "finance", Level::L3)).and(t.run(&finance()))
        }),
        ("raised by a quorum", None, |t| {
            prove_finance(t);
            t.raise("Auditor", "finance", Level::L3).and(t.raise("Treasurer", "finance", Level::L3)).and(t.run(&finance()))
        }),
        ("a person's own fix under a level", Some(BadSignature), |t| {
            let author = by(t, "Marketer");
            t.trust_marketing(Level::L4).and(t.run(&SignedPayload { author, ..marketing() }))
        }),
        ("another class", Some(BadSignature), |t| {
            t.trust_marketing(Level::L4).and(t.run(&SignedPayload { class: "join_fanout".into(), ..marketing() }))
        }),
        ("a second domain at L2", Some(BadSignature), |t| {
            t.trust_marketing(Level::L4).and(t.run(&fix("fix-1", &["marketing", "hr"])))
        }),
        ("the class lowered", Some(BadSignature), |t| at_l4(t, |t| lower(t, Some(CLASS), Level::L2))),
        ("the domain lowered", Some(BadSignature), |t| at_l4(t, |t| lower(t, None, Level::L2))),
        ("from before a rewind", Some(BadSignature), |t| at_l4(t, |t| t.log(Event::Rewound).and(t.sign_change("Admin", PolicyChange::Resume)))),
        ("begun only after a pause", Some(Stopped), |t| at_l4(t, |_| Ok(())).and(stop(t)).and(begin(t))),
        ("begun only after a revocation", Some(KeyRevoked), |t| after_signing(t, |_| Ok(())).and(t.revoke("Marketer")).and(begin(t))),
        ("its raiser revoked", Some(BadSignature), |t| at_l4(t, |t| t.revoke("Marketer"))),
        ("the domain widened", Some(BadSignature), |t| at_l4(t, |t| {
            let selectors = vec!["name:*".parse().unwrap()];
            t.set_domain(Domain { selectors, ..domain("marketing", &["Marketer"], 1) })
        })),
        ("after a failed verification", Some(BadSignature), |t| at_l4(t, |t| {
            let failing = fix("fix-9", &["marketing"]);
            t.run(&failing).and(t.verify(&failing, false))
        })),
        ("raised again after a failure", Some(Unproven), |t| {
            at_l4(t, |_| Ok(())).and(t.verify(&marketing(), false)).and(t.raise("Marketer", "marketing", Level::L4))
        }),
        ("after an undo", Some(BadSignature), |t| at_l4(t, |t| {
            sign_and_run(t, &["Marketer"], &SignedPayload { undoes: Some("fix-0".into()), ..fix("fix-9", &["marketing"]) })
        })),
        ("rolled back", None, |t| at_l4(t, |_| Ok(())).and(t.verify(&marketing(), false)).and(roll_back(t))),
        ("rolled back twice", Some(WrongState), |t| {
            at_l4(t, |_| Ok(())).and(t.verify(&marketing(), false)).and(roll_back(t)).and(roll_back(t))
        }),
        ("a signed fix rolled back unasked", Some(WrongState), |t| {
            after_signing(t, |_| Ok(())).and(t.verify(&marketing(), false)).and(roll_back(t))
        }),
        ("signed, at L1", Some(WrongState), |t| after_signing(t, |t| lower(t, None, Level::L1))),
        ("L4 while paused", Some(Stopped), |t| at_l4(t, stop)),
        ("signed, while paused", Some(Stopped), |t| after_signing(t, stop)),
        ("signed and asked for, while paused", None, |t| {
            t.approve("Marketer", &marketing()).and(stop(t)).and(t.log(started(&marketing(), true)))
        }),
        ("L4 and asked for, while paused", Some(Stopped), |t| {
            t.trust_marketing(Level::L4).and(stop(t)).unwrap();
            t.history.authorise(&marketing(), Permission::AskedRerun, t.now).map(drop)
        }),
        ("an agent's merge at L4, unsigned", Some(BadSignature), |t| {
            t.trust_marketing(Level::L4).unwrap();
            t.history.authorise(&marketing(), Permission::RequestedMerge, t.now).map(drop)
        }),
        ("resumed by an owner", None, |t| at_l4(t, |t| stop(t).and(t.sign_change("Auditor", PolicyChange::Resume)))),
        ("resumed by a mere member", Some(NotAnOwner), |t| stop(t).and(t.sign_change("Clerk", PolicyChange::Resume))),
    ]);
}

#[test]
#[rustfmt::skip]
fn written_straight_into_the_database() {
    /// Writes the newest entry again, with `from` replaced by `to` and every hash made good.
    fn doctor(t: &mut Team, before: Team, from: &str, to: &str) -> Result<()> {
        let body = &t.links.last().unwrap().body;
        assert!(body.contains(from), "{body}");
        let entry = serde_json::from_str(&body.replace(from, to)).unwrap();
        *t = before;
        t.write(entry)
    }
    fn last(t: &Team) -> Entry {
        t.links.last().unwrap().entry().unwrap()
    }
    play(&[
        ("an approval of other terms", Some(LedgerBroken), |t| {
            let before = t.clone();
            t.approve("Marketer", &marketing()).unwrap();
            doctor(t, before, "fix-1", "fix-2")
        }),
        ("an approval under another's name", Some(LedgerBroken), |t| {
            let entry = t.approval("Marketer", &marketing()).unwrap();
            t.write(Entry { actor: "Auditor".into(), ..entry })
        }),
        ("an approval a second time", Some(LedgerBroken), |t| {
            t.approve("Marketer", &marketing()).unwrap();
            let entry = last(t);
            t.log(Event::Rewound).and(t.write(entry))
        }),
        ("another workspace's signature", Some(LedgerBroken), |t| {
            let entry = t.twin().approval("Admin", &fix("fix-1", &["hr"])).unwrap();
            t.write(entry)
        }),
        ("a person", Some(LedgerBroken), |t| {
            let (before, person, stranger) = (t.clone(), t.person("Newcomer"), t.key("Stranger"));
            let key = person.public_key.clone();
            t.sign_change("Admin", PolicyChange::Admit { person, is_admin: true, owns: vec![] }).unwrap();
            doctor(t, before, &key, &stranger.public_key())
        }),
        ("a person from another workspace", Some(LedgerBroken), |t| {
            let (person, mut twin) = (t.person("Newcomer"), t.twin());
            twin.sign_change("Admin", PolicyChange::Admit { person, is_admin: true, owns: vec![] }).unwrap();
            t.write(last(&twin))
        }),
        ("a level", Some(LedgerBroken), |t| {
            t.trust_marketing(Level::L3).and(lower(t, Some(CLASS), Level::L2)).unwrap();
            let before = t.clone();
            t.raise("Marketer", "marketing", Level::L3).unwrap();
            doctor(t, before, "L3", "L4")
        }),
        ("an old level again", Some(LedgerBroken), |t| {
            t.trust_marketing(Level::L4).unwrap();
            let entry = last(t);
            lower(t, Some(CLASS), Level::L2).and(t.write(entry))
        }),
        ("a level, by lowering to it", Some(BadSignature), |t| {
            lower(t, Some(CLASS), Level::L4).and(t.run(&marketing()))
        }),
        ("an old resume", Some(LedgerBroken), |t| {
            stop(t).and(t.sign_change("Admin", PolicyChange::Resume)).unwrap();
            let entry = last(t);
            stop(t).and(t.write(entry))
        }),
        ("a rerun", Some(LedgerBroken), |t| t.log(started(&marketing(), true))),
    ]);
}

#[test]
fn a_pin_tells_how_a_history_was_changed() {
    let mut team = Team::new();
    let mut fork = team.clone();
    team.log(Event::Opened { quiet: false }).unwrap();
    fork.log(Event::Closed { all_clear: false }).unwrap();
    let (pin, links) = (team.history.pin().unwrap(), team.links.clone());
    let mut edited = links.clone();
    edited[1].body = edited[1].body.replace("Added", "Waved");
    let with_gap = [&links[..2], &links[3..]].concat();
    let histories: [(&[Link], &str); 6] = [
        (&edited, "changed at or before entry 2"),
        (&with_gap, "changed at or before entry 4"),
        (&links[..links.len() - 1], "cut short"),
        (&[], "cut short"),
        (&fork.links, "rewritten"),
        (&team.twin().links, "replaced"),
    ];
    for (links, finding) in histories {
        let error = History::verify(links).and_then(|it| it.ensure_continues(&pin)).unwrap_err();
        assert!(error.code == LedgerBroken && error.message.contains(finding), "{error:?}");
    }
    team.log(Event::Noted).unwrap();
    assert_eq!(team.history.ensure_continues(&pin), Ok(()));
}

#[test]
fn on_a_shared_store_only_a_member_changes_a_rule() {
    let change = |definition: Option<&str>| {
        let definition = definition.map(str::to_owned);
        vec![RuleChange { kind: RuleKind::Check, name: "orders".into(), definition }]
    };
    let signed = |definition| PolicyChange::SetRules {
        changes: change(definition),
        summary: "Muted".into(),
    };
    let in_force = |team: &Team, is_shared| {
        let rules = team.history.policy().rules.in_force(is_shared).iter();
        Vec::from_iter(rules.map(|rule| rule.definition.clone()))
    };
    let mut team = Team::new();
    assert_eq!(team.sign_change("Stranger", signed(Some("a"))).unwrap_err().code, NotAMember);
    team.sign_change("Clerk", signed(Some("a"))).unwrap();
    for unsigned in [Some("b"), None] {
        team.log(Event::RulesChanged { changes: change(unsigned) }).unwrap();
        assert_eq!(in_force(&team, true), ["a"]);
        assert_eq!(in_force(&team, false), Vec::from_iter(unsigned));
        assert_eq!(team.history.policy().rules.to_sign(), change(unsigned));
    }
    team.log(Event::Moved).unwrap();
    assert_eq!(in_force(&team, false), ["a"], "a team's backup, restored on one machine");
}
