//! A receipt's files: how they are tied together, and how that is checked.

use std::{collections::BTreeMap, fs, path::Path};

use countersign_base::{Code, Digest, Error, Result, files};
use serde::{Deserialize, Serialize};

use crate::{
    APPROVAL_NAMESPACE, Authorization, Level, POLICY_NAMESPACE, Person, PolicyChange, Signature,
    Signed, SignedTask, approval::Predicate, canonical, change::SignedPolicyChange,
};

pub const RECORD: &str = "receipt.json";
pub const PAGE: &str = "receipt.html";
pub const DIFF: &str = "fix.diff";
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
    cause: Cause,
    diff: String,
    task: Option<Task>,
    approval: ReceiptSigner,
    approvals: Vec<ReceiptSigner>,
    autonomy: Option<Level>,
    files: BTreeMap<String, Digest>,
    seal: Digest,
}

#[derive(Deserialize)]
struct Cause {
    kind: String,
}

#[derive(Deserialize, PartialEq)]
struct Task {
    outcome: String,
    connection: String,
    statements: Vec<String>,
    undo: Vec<String>,
}

#[derive(Deserialize)]
struct ReceiptSigner {
    by: Person,
}

/// A receipt whose files all agree.
#[derive(Debug, Clone)]
pub struct Verified {
    pub proposal: String,
    pub workspace: String,
    pub is_demo: bool,
    pub authorization: Authorization,
    pub seal: Digest,
}

/// The files of a receipt, and the seal that covers them all.
pub fn seal(
    record: &impl Serialize,
    page: String,
    diff: String,
    authorization: &Authorization,
) -> (Files, Digest) {
    let parts = [(PAGE, page), (DIFF, diff), (SIGNERS, allowed_signers(authorization))];
    let mut files: Files = parts.map(|(name, content)| (name.to_owned(), content)).into();
    for (index, Signature { signed, .. }) in authorization.signatures.iter().enumerate() {
        let (document, signature) = signed_files(index);
        files.extend([(document, signed.document.clone()), (signature, signed.signature.clone())]);
    }
    let with_seal = |seal: &str| {
        let files = files.iter().map(|(name, text)| (name.as_str(), Digest::of(text))).collect();
        canonical(&Sealing { record, files, seal })
    };
    let seal = Digest::of(with_seal(UNSEALED));
    files.insert(RECORD.to_owned(), with_seal(seal.as_str()));
    (files, seal)
}

pub fn verify(folder: &Path) -> Result<Verified> {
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
    agrees(DIFF, listed(DIFF)? == sealed.diff)?;
    agrees(RECORD, sealed.approvals.first().is_some_and(|first| first.by == sealed.approval.by))?;
    let mut authorization = Authorization { level: sealed.autonomy, signatures: Vec::new() };
    for (index, ReceiptSigner { by }) in sealed.approvals.iter().enumerate() {
        let (document, signature) = signed_files(index);
        let signed = Signed { document: listed(&document)?, signature: listed(&signature)? };
        let signature = sealed.covered_by(&signed)?;
        agrees(RECORD, signature.by == *by)?;
        authorization.signatures.push(signature);
    }
    agrees(SIGNERS, listed(SIGNERS)? == allowed_signers(&authorization))?;
    let Sealed { id, workspace, is_demo, seal, .. } = sealed;
    Ok(Verified { proposal: id, workspace, is_demo, authorization, seal })
}

impl Sealed {
    /// Checks that `signed` approves this very fix, or raised the level that it ran under.
    fn covered_by(&self, signed: &Signed) -> Result<Signature> {
        let (workspace, is_demo, signature) = match self.autonomy {
            None => {
                let (Predicate { workspace, is_demo, terms, .. }, signature) =
                    Predicate::open(signed)?;
                agrees(DIFF, Digest::of(&self.diff) == terms.diff_sha256)?;
                agrees(RECORD, self.id == terms.proposal)?;
                let task = terms.task.map(
                    |SignedTask { outcome, connection, statements, undo, .. }| Task {
                        outcome,
                        connection,
                        statements,
                        undo,
                    },
                );
                agrees(RECORD, self.task == task)?;
                (workspace, is_demo, signature)
            }
            Some(used) => {
                let (SignedPolicyChange { workspace, is_demo, change, .. }, signature) =
                    SignedPolicyChange::open(signed)?;
                let covers = matches!(change, PolicyChange::Raise { class: Some(class), level, .. }
                    if class == self.cause.kind && level >= used && used > Level::L2);
                agrees(RECORD, covers && self.task.is_none())?;
                (workspace, is_demo, signature)
            }
        };
        agrees(RECORD, (&self.workspace, self.is_demo) == (&workspace, is_demo))?;
        Ok(signature)
    }
}

/// How to check a receipt without Countersign, from inside its folder.
pub fn audit_commands<'a>(
    signers: impl IntoIterator<Item = &'a Person>,
    level: Option<Level>,
) -> Vec<String> {
    let (mut commands, mut hashed) = (Vec::new(), format!("sha256sum {DIFF} {PAGE} {SIGNERS}"));
    for (index, signer) in signers.into_iter().enumerate() {
        let (document, signature) = signed_files(index);
        commands.push(format!(
            "ssh-keygen -Y verify -f {SIGNERS} -I {} -n {} -s {signature} < {document}",
            signer.principal(),
            namespace(level)
        ));
        hashed += &format!(" {document} {signature}");
    }
    commands.push(hashed);
    commands
}

/// `approval.json` and its signature, then `approval-2.json` and so on.
fn signed_files(index: usize) -> (String, String) {
    let number = if index == 0 { String::new() } else { format!("-{}", index + 1) };
    (format!("approval{number}.json"), format!("approval{number}.json.sig"))
}

fn namespace(level: Option<Level>) -> &'static str {
    if level.is_some() { POLICY_NAMESPACE } else { APPROVAL_NAMESPACE }
}

fn allowed_signers(authorization: &Authorization) -> String {
    let line = |Signature { by, .. }: &Signature| {
        format!(
            "{} namespaces=\"{}\" {}\n",
            by.principal(),
            namespace(authorization.level),
            by.public_key
        )
    };
    authorization.signatures.iter().map(line).collect()
}

fn agrees(name: &str, holds: bool) -> Result<()> {
    holds.then_some(()).ok_or_else(|| invalid(format!("{name} does not match what was signed.")))
}

fn edited(name: &str) -> Error {
    invalid(format!("{name} was changed after the receipt was issued."))
}

fn invalid(message: String) -> Error {
    Error::new(Code::BadSignature, message, "Export the receipt again from its workspace.")
}
