//! Ed25519 keys and SSH signatures, in the forms that `ssh-keygen` reads and writes.

use countersign_base::{Code, Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use ssh_key::{
    Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, SshSig, private::Ed25519Keypair,
    public::KeyData,
};
use zeroize::Zeroizing;

use crate::{Author, Person, Signed, canonical};

/// A demo key's seed starts with this, so no change of file name or comment can disguise it.
const DEMO_MARK: &[u8] = b"countersign-demo";
const MAX_NAME_CHARS: usize = 100;

pub struct SigningKey(PrivateKey);

impl SigningKey {
    pub fn generate() -> Result<Self> {
        Self::with_seed_prefix(&[])
    }

    /// A throwaway key, which only a demo workspace accepts.
    pub fn for_demo() -> Result<Self> {
        Self::with_seed_prefix(DEMO_MARK)
    }

    fn with_seed_prefix(prefix: &[u8]) -> Result<Self> {
        let mut seed = Zeroizing::new([0; 32]);
        getrandom::fill(seed.as_mut()).map_err(Error::internal)?;
        seed[..prefix.len()].copy_from_slice(prefix);
        Ok(Self(Ed25519Keypair::from_seed(&seed).into()))
    }

    pub fn from_openssh(text: &str, passphrase: Option<&str>) -> Result<Self> {
        // A key that has been pasted often has spaces around its lines.
        let lines = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        let text = Zeroizing::new(lines.flat_map(|line| [line, "\n"]).collect::<String>());
        let key = PrivateKey::from_openssh(text.as_bytes()).ok();
        let key = key.filter(|key| key.algorithm() == Algorithm::Ed25519).ok_or_else(|| {
            Error::new(
                Code::NoKey,
                "That is not an OpenSSH Ed25519 private key.",
                "Give the private half of a key made with `ssh-keygen -t ed25519`.",
            )
        })?;
        if !key.is_encrypted() {
            return Ok(Self(key));
        }
        let locked = |message| Error::new(Code::PassphraseNeeded, message, "Enter its passphrase.");
        let passphrase = passphrase.ok_or_else(|| locked("The key has a passphrase."))?;
        key.decrypt(passphrase).map(Self).map_err(|_| locked("That does not unlock the key."))
    }

    pub fn to_openssh(&self, passphrase: Option<&str>) -> Result<Zeroizing<String>> {
        let key = match passphrase.filter(|passphrase| !passphrase.is_empty()) {
            Some(passphrase) => self.0.encrypt(&mut getrandom::SysRng, passphrase),
            None => Ok(self.0.clone()),
        };
        key.and_then(|key| key.to_openssh(LineEnding::LF)).map_err(Error::internal)
    }

    pub fn public_key(&self) -> String {
        one_line(self.0.public_key().key_data())
    }

    pub fn is_demo(&self) -> bool {
        let pair = self.0.key_data().ed25519();
        pair.is_some_and(|pair| Zeroizing::new(pair.private.to_bytes()).starts_with(DEMO_MARK))
    }

    /// Refuses the demo's key in any workspace but a demo.
    pub fn ensure_fit(&self, is_demo: bool) -> Result<()> {
        if self.is_demo() && !is_demo {
            let message = "That is the demo's throwaway key, which no real workspace accepts.";
            return Err(Error::new(Code::DemoKey, message, "Sign with your own key."));
        }
        Ok(())
    }

    pub(crate) fn sign(&self, namespace: &str, document: &impl Serialize) -> Result<Signed> {
        let document = canonical(document);
        let signature = self.0.sign(namespace, HashAlg::Sha512, document.as_bytes());
        let signature = signature.and_then(|signature| signature.to_pem(LineEnding::LF));
        Ok(Signed { document, signature: signature.map_err(Error::internal)? })
    }
}

impl Signed {
    /// The document and the key that signed it. Whether that key counts is for the caller to say.
    pub(crate) fn open<T: DeserializeOwned>(&self, namespace: &str) -> Result<(T, String)> {
        let opened = || {
            let signature = SshSig::from_pem(&self.signature).ok()?;
            let key = PublicKey::from(signature.public_key().clone());
            key.key_data().ed25519()?;
            key.verify(namespace, self.document.as_bytes(), &signature).ok()?;
            Some((serde_json::from_str(&self.document).ok()?, one_line(key.key_data())))
        };
        opened().ok_or_else(|| {
            Error::new(
                Code::BadSignature,
                "A signature does not match the document that it should cover.",
                "Do not act on it. Find out who changed it, and have it signed again.",
            )
        })
    }
}

impl Person {
    pub fn new(name: &str, public_key: &str) -> Result<Self> {
        let name = name.trim();
        if !name.chars().any(char::is_alphanumeric)
            || name.chars().any(char::is_control)
            || name.chars().count() > MAX_NAME_CHARS
            || principal(name) == principal(Author::COUNTERSIGN)
        {
            let hint = "Give the person's own name, on one line of at most 100 characters.";
            return Err(Error::new(Code::BadInput, "That cannot be a person's name.", hint));
        }
        Ok(Self { name: name.to_owned(), public_key: plain_key(public_key)? })
    }

    /// The name as one word, for `allowed_signers` and `ssh-keygen -I`.
    pub fn principal(&self) -> String {
        principal(&self.name)
    }

    /// Refuses one that [`Person::new`] would not have made, such as a second spelling of a key.
    pub(crate) fn ensure_plain(&self) -> Result<()> {
        if Self::new(&self.name, &self.public_key)? == *self {
            return Ok(());
        }
        Err(Error::new(Code::BadInput, "A name or a key is misspelt.", "Give it again."))
    }
}

/// Two names with one principal are one person, whatever their case and punctuation.
pub(crate) fn principal(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// A pasted public key, without its comment.
pub fn plain_key(public_key: &str) -> Result<String> {
    let key = PublicKey::from_openssh(public_key.trim()).ok();
    let key = key.filter(|key| key.algorithm() == Algorithm::Ed25519).ok_or_else(|| {
        let hint = "Paste the whole line, which starts with ssh-ed25519.";
        Error::new(Code::BadInput, "That is not an Ed25519 public key.", hint)
    })?;
    Ok(one_line(key.key_data()))
}

/// As `ssh-keygen -l` prints it.
pub fn fingerprint(public_key: &str) -> String {
    let key = PublicKey::from_openssh(public_key);
    key.map(|key| key.fingerprint(HashAlg::Sha256).to_string()).unwrap_or_default()
}

fn one_line(key: &KeyData) -> String {
    PublicKey::from(key.clone()).to_openssh().unwrap_or_default()
}
