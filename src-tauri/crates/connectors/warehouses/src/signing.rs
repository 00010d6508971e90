//! The RS256 tokens with which Snowflake and Google know the holder of a private key.

use aws_lc_rs::{
    encoding::{AsDer, PublicKeyX509Der},
    rand::SystemRandom,
    signature::{KeyPair, RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use countersign_base::{Code, Error, Result};
use countersign_system::Secret;
use jiff::Timestamp;
use pkcs8::EncryptedPrivateKeyInfoRef;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Both refuse a token that claims to last more than an hour.
const LIFETIME_SECONDS: i64 = 55 * 60;

pub(super) struct SigningKey(RsaKeyPair);

impl SigningKey {
    /// Takes PEM, with or without the line breaks that a form may have dropped, or DER in base64.
    pub fn read(text: &str, passphrase: Option<&str>) -> Result<Self> {
        let refuse = |flaw: &str, hint| {
            Error::new(Code::BadConfig, format!("The private key {flaw}."), hint)
        };
        if text.contains("Proc-Type:") {
            let hint = "Convert it with `openssl pkcs8 -topk8 -v2 aes256`.";
            return Err(refuse("is encrypted in OpenSSL's old way", hint));
        }
        let body = text.split_once("KEY-----").map_or(text, |(_, rest)| rest);
        let body = body.split("-----").next().unwrap_or_default().replace("\\n", "");
        let mut der =
            STANDARD.decode(body.split_whitespace().collect::<String>()).unwrap_or_default();
        if let Ok(locked) = EncryptedPrivateKeyInfoRef::try_from(der.as_slice()) {
            let hint = "Put the passphrase after the key's last line.";
            let passphrase = passphrase.ok_or_else(|| refuse("has a passphrase", hint))?;
            let hint = "Check the passphrase. For a very old cipher, use `openssl pkcs8 -topk8 -v2 aes256`.";
            let plain = locked.decrypt(passphrase).map_err(|_| refuse("cannot be opened", hint))?;
            der = plain.as_bytes().to_vec();
        }
        let key = RsaKeyPair::from_pkcs8(&der).or_else(|_| RsaKeyPair::from_der(&der));
        let hint = "Save the whole of an RSA key of 2,048 bits or more, from BEGIN to END.";
        key.map(Self).map_err(|_| refuse("cannot be read", hint))
    }

    /// As Snowflake shows it in `RSA_PUBLIC_KEY_FP`.
    pub fn fingerprint(&self) -> Result<String> {
        let public: PublicKeyX509Der = self.0.public_key().as_der().map_err(Error::internal)?;
        Ok(format!("SHA256:{}", STANDARD.encode(Sha256::digest(public.as_ref()))))
    }

    /// A token with these claims that is valid from now.
    pub fn token(&self, mut claims: Value) -> Result<Secret> {
        let now = Timestamp::now().as_second();
        (claims["iat"], claims["exp"]) = (now.into(), (now + LIFETIME_SECONDS).into());
        let parts = [json!({ "alg": "RS256", "typ": "JWT" }), claims];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.0.public_modulus_len()];
        (self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature))
            .map_err(Error::internal)?;
        Ok(Secret::new(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))))
    }
}
