//! A receipt's six files: how they are tied together, and how that is checked.

use std::{collections::BTreeMap, fs, path::Path};

use countersign_base::{Code, Digest, Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::{APPROVAL_NAMESPACE, Approved, Person, Signed, canonical};

pub const RECORD: &str = "receipt.json";
pub const PAGE: &str = "receipt.html";
pub const DIFF: &str = "fix.diff";
pub const APPROVAL: &str = "approval.json";
pub const SIGNATURE: &str = "approval.json.sig";
pub const SIGNERS: &str = "allowed_signers";

const MAX_FILE_BYTES: u64 = 64 * files::MIB;
/// Stands in the seal's place while the seal is computed.
const UNSEALED: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// Every file's content, by its name.
pub type Files = BTreeMap<String, String>;

#[derive(Serialize)]
struct Sealing<'a, T> {
    #[serde(flatten)]
    record: &'a T,
    files: BTreeMap<&'a str, Digest>,
    seal: &'a str,
}

/// The fields of the record that verification reads.
#[derive(Deserialize)]
struct Sealed {
    id: String,
    workspace: String,
    is_demo: bool,
    diff: String,
    approval: Signatory,
    files: BTreeMap<String, Digest>,
    seal: Digest,
}

#[derive(Deserialize)]
struct Signatory {
    by: Person,
}

/// The files of a receipt, and the seal that covers them all.
pub fn seal(
    record: &impl Serialize,
    page: String,
    diff: String,
    approval: &Signed,
) -> Result<(Files, Digest)> {
    let parts = [
        (PAGE, page),
        (DIFF, diff),
        (APPROVAL, approval.document.clone()),
        (SIGNATURE, approval.signature.clone()),
        (SIGNERS, signers_line(&Approved::open(approval)?.approver)),
    ];
    let with_seal = |seal: &str| {
        let files = parts.iter().map(|(name, content)| (*name, Digest::of(content))).collect();
        canonical(&Sealing { record, files, seal })
    };
    let seal = Digest::of(with_seal(UNSEALED));
    let record = (RECORD, with_seal(seal.as_str()));
    let named = parts.into_iter().chain([record]).map(|(name, text)| (name.to_owned(), text));
    Ok((named.collect(), seal))
}

/// The approval and the seal of a receipt whose files all agree.
pub fn verify(folder: &Path) -> Result<(Approved, Digest)> {
    fs::read_dir(folder).map_err(|error| Error::io("open", folder, &error))?;
    // Bytes as they are: a receipt that was saved in another encoding has been edited.
    let read = |name: &str| {
        let bytes = files::read(&folder.join(name), MAX_FILE_BYTES);
        let bytes = bytes.map_err(|_| invalid(format!("{name} is missing or unreadable.")))?;
        String::from_utf8(bytes).map_err(|_| edited(name))
    };
    let text = read(RECORD)?;
    let sealed: Sealed = serde_json::from_str(&text).map_err(|_| edited(RECORD))?;
    if Digest::of(text.replace(sealed.seal.as_str(), UNSEALED)) != sealed.seal {
        return Err(edited(RECORD));
    }
    let listed = |name: &str| {
        let content = read(name)?;
        let is_intact = sealed.files.get(name) == Some(&Digest::of(&content));
        is_intact.then_some(content).ok_or_else(|| edited(name))
    };
    listed(PAGE)?;
    let approved =
        Approved::open(&Signed { document: listed(APPROVAL)?, signature: listed(SIGNATURE)? })?;
    let diff = listed(DIFF)?;
    let agreements = [
        (DIFF, Digest::of(&diff) == approved.terms.diff_sha256),
        (SIGNERS, listed(SIGNERS)? == signers_line(&approved.approver)),
        (RECORD, sealed.diff == diff && sealed.approval.by == approved.approver),
        (RECORD, sealed.id == approved.terms.proposal && sealed.workspace == approved.workspace),
        (RECORD, sealed.is_demo == approved.is_demo),
    ];
    match agreements.iter().find(|(_, agrees)| !agrees) {
        Some((name, _)) => Err(invalid(format!("{name} does not match what was signed."))),
        None => Ok((approved, sealed.seal)),
    }
}

/// How to check a receipt without Countersign, from inside its folder.
pub fn audit_commands(approver: &Person) -> Vec<String> {
    let principal = approver.principal();
    vec![
        format!(
            "ssh-keygen -Y verify -f {SIGNERS} -I {principal} -n {APPROVAL_NAMESPACE} \
             -s {SIGNATURE} < {APPROVAL}"
        ),
        format!("sha256sum {DIFF} {PAGE} {APPROVAL} {SIGNATURE} {SIGNERS}"),
    ]
}

fn signers_line(approver: &Person) -> String {
    let (principal, key) = (approver.principal(), &approver.public_key);
    format!("{principal} namespaces=\"{APPROVAL_NAMESPACE}\" {key}\n")
}

fn edited(name: &str) -> Error {
    invalid(format!("{name} was changed after the receipt was issued."))
}

fn invalid(message: String) -> Error {
    Error::new(Code::BadSignature, message, "Export the receipt again from its workspace.")
}
