//! The rules of the Trust design, on histories that are signed with real keys.
#![cfg(test)]

mod histories;
mod random;
mod receipts;
mod team;

use countersign_base::Code;
use countersign_ledger::SigningKey;

#[test]
fn a_key_survives_its_passphrase_and_other_line_ends() {
    let key = SigningKey::for_demo().unwrap();
    let saved = key.to_openssh(Some("sesame")).unwrap().replace('\n', " \r\n");
    let code = |passphrase| SigningKey::from_openssh(&saved, passphrase).err().map(|e| e.code);
    assert_eq!(code(None), Some(Code::PassphraseNeeded));
    assert_eq!(code(Some("wrong")), Some(Code::PassphraseNeeded));
    let opened = SigningKey::from_openssh(&saved, Some("sesame")).unwrap();
    assert_eq!((opened.public_key(), opened.is_demo()), (key.public_key(), true));
}
