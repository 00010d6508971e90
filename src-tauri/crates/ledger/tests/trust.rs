//! Each rule of the Trust design, with a history that it must refuse.
#![cfg(test)]

use countersign_base::{Code, Digest};
use countersign_ledger::{
    Author, Entry, Event, FileTerms, History, Link, Person, SigningKey, Terms, UndoTerms,
};
use jiff::Timestamp;

fn hour(hour: i64) -> Timestamp {
    Timestamp::from_second(hour * 3600).unwrap()
}

fn person(name: &str, key: &SigningKey) -> Person {
    Person::new(name, &key.public_key()).unwrap()
}

fn terms() -> Terms {
    let (before, after) = (Some(Digest::of("before")), Some(Digest::of("after")));
    Terms {
        proposal: "fix-1".into(),
        incident: "inc-1".into(),
        author: Author::countersign(),
        diff_sha256: Digest::of("diff"),
        files: vec![FileTerms { path: "models/a.sql".into(), before, after }],
        rerun: vec![vec!["build".into()]],
        undo: UndoTerms { diff_sha256: Digest::of("undo"), rerun: Vec::new() },
    }
}

#[derive(Clone, Default)]
struct Ledger(Vec<Link>);

impl Ledger {
    fn founded(key: &SigningKey) -> Self {
        Self::default().with(History::default().found(person("Owner", key), key, false).unwrap())
    }

    fn with(mut self, event: Event) -> Self {
        let entry =
            Entry { at: hour(0), actor: "Owner".into(), incident: None, summary: "".into(), event };
        self.0.push(Link::after(self.0.last(), &entry).unwrap());
        self
    }

    fn history(&self) -> History {
        History::verify(&self.0, None).unwrap()
    }

    fn approval(&self, key: &SigningKey) -> Event {
        let (_, approval) = self.history().approve(terms(), key, hour(0), hour(24)).unwrap();
        Event::Approved { proposal: "fix-1".into(), approval }
    }
}

#[test]
fn an_approval_covers_exactly_its_terms_once_and_for_a_while() {
    let key = SigningKey::generate().unwrap();
    let unsigned = Ledger::founded(&key);
    let signed = unsigned.clone().with(unsigned.approval(&key));
    let refusal = |ledger: &Ledger, terms: Terms, at| {
        ledger.history().authorise(&terms, hour(at)).err().map(|error| error.code)
    };
    assert_eq!(refusal(&signed, terms(), 1), None);
    assert_eq!(refusal(&unsigned, terms(), 1), Some(Code::BadSignature));
    assert_eq!(refusal(&signed, terms(), 24), Some(Code::Expired));

    let changes: [fn(&mut Terms); 5] = [
        |terms| terms.diff_sha256 = Digest::of("other"),
        |terms| terms.files[0].before = None,
        |terms| terms.files[0].after = None,
        |terms| terms.rerun[0].push("--full-refresh".into()),
        |terms| terms.undo.diff_sha256 = Digest::of("other"),
    ];
    for change in changes {
        let mut changed = terms();
        change(&mut changed);
        assert_eq!(refusal(&signed, changed, 1), Some(Code::DigestMismatch));
    }
    let proposal = || "fix-1".to_owned();
    let used = signed.clone().with(Event::RerunStarted { proposal: proposal() });
    assert_eq!(refusal(&used, terms(), 1), Some(Code::AlreadyUsed));
    let rejected = signed.with(Event::Rejected { proposal: proposal() });
    assert_eq!(refusal(&rejected, terms(), 1), Some(Code::WrongState));
    let from_elsewhere = unsigned.with(Ledger::founded(&key).approval(&key));
    assert_eq!(refusal(&from_elsewhere, terms(), 1), Some(Code::BadSignature));
}

#[test]
fn only_an_owner_who_is_not_the_author_signs() {
    let [owner, second] = [(); 2].map(|()| SigningKey::generate().unwrap());
    let demo = SigningKey::for_demo().unwrap();
    let ledger = Ledger::founded(&owner);
    let refusal = |ledger: &Ledger, key, terms| {
        ledger.history().approve(terms, key, hour(0), hour(1)).err().map(|error| error.code)
    };
    let own = Terms { author: Author { name: "owner".into(), public_key: None }, ..terms() };
    assert_eq!(refusal(&Ledger::default(), &owner, terms()), Some(Code::NoOwner));
    assert_eq!(refusal(&ledger, &second, terms()), Some(Code::NotAnOwner));
    assert_eq!(refusal(&ledger, &owner, own.clone()), Some(Code::SelfApproval));

    let grant = |name, key| ledger.history().grant(person(name, key), &owner).unwrap();
    let granted = ledger.clone().with(grant("Second", &second)).with(grant("Demo", &demo));
    assert_eq!(refusal(&granted, &second, own), None);
    assert_eq!(refusal(&granted, &demo, terms()), Some(Code::DemoKey));
    let founding = History::default().found(person("Demo", &demo), &demo, false);
    assert_eq!(founding.unwrap_err().code, Code::DemoKey);
}

#[test]
fn writing_to_the_store_is_not_enough_to_change_history() {
    let [owner, other] = [(); 2].map(|()| SigningKey::generate().unwrap());
    let ledger = Ledger::founded(&owner).with(Event::Opened).with(Event::Closed);
    let pin = ledger.history().pin().cloned();
    let theirs = Ledger::founded(&other);
    let their_grant = theirs.history().grant(person("Third", &owner), &other).unwrap();
    let mut edited = ledger.clone();
    edited.0[1].body = edited.0[1].body.replace("Owner", "Other");

    let histories = [
        ("edited", edited),
        ("with a gap", Ledger(vec![ledger.0[0].clone(), ledger.0[2].clone()])),
        ("cut short", Ledger(ledger.0[..2].to_vec())),
        ("founded twice", ledger.clone().with(theirs.history().entries[0].event.clone())),
        ("with a stranger's grant", ledger.clone().with(their_grant)),
        ("replaced", theirs.with(Event::Opened).with(Event::Closed)),
    ];
    for (name, changed) in histories {
        let error = History::verify(&changed.0, pin.as_ref()).expect_err(name);
        assert_eq!(error.code, Code::LedgerBroken, "{name}");
    }
    assert!(History::verify(&ledger.with(Event::Noted).0, pin.as_ref()).is_ok());
}

#[test]
fn a_key_survives_its_passphrase_and_other_line_ends() {
    let key = SigningKey::for_demo().unwrap();
    let saved = key.to_openssh(Some("sesame")).unwrap().replace('\n', "\r\n");
    let code = |passphrase| SigningKey::from_openssh(&saved, passphrase).err().map(|e| e.code);
    assert_eq!(code(None), Some(Code::PassphraseNeeded));
    assert_eq!(code(Some("wrong")), Some(Code::PassphraseNeeded));
    let opened = SigningKey::from_openssh(&saved, Some("sesame")).unwrap();
    assert_eq!((opened.public_key(), opened.is_demo()), (key.public_key(), true));
}
