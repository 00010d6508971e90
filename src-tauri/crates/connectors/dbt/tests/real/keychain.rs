#![cfg(target_os = "linux")]

use countersign_base::Code;
use countersign_system::{
    Secret,
    keychain::{Keychain, OsKeychain},
};
use countersign_testkit::{SecretService, with_environment};

use crate::variables;

#[test]
fn a_secret_is_kept_replaced_and_deleted() {
    let unlocked = || {
        let service = SecretService::start();
        (service.env(), service)
    };
    with_environment(unlocked, || {
        let stored = |account| OsKeychain.get(account).unwrap().map(|s| s.expose().to_owned());
        assert_eq!(stored("key"), None);
        OsKeychain.set("key", &Secret::new("first")).unwrap();
        OsKeychain.set("key", &Secret::new("zweite\nZeile é")).unwrap();
        assert_eq!(stored("key").as_deref(), Some("zweite\nZeile é"));
        assert_eq!(stored("other"), None);
        OsKeychain.delete("key").unwrap();
        OsKeychain.delete("key").unwrap();
        assert_eq!(stored("key"), None);
    });
}

#[test]
fn a_locked_keychain_is_an_error() {
    let locked = || {
        let service = SecretService::start();
        service.lock();
        (service.env(), service)
    };
    with_environment(locked, || {
        let error = OsKeychain.set("key", &Secret::new("hunter2")).unwrap_err();
        assert_eq!(error.code, Code::KeychainUnavailable);
        assert!(error.hint.contains("Unlock") && !error.message.contains("hunter2"), "{error:?}");
    });
}

#[test]
fn a_missing_keychain_is_an_error() {
    let no_bus = || {
        let folder = tempfile::tempdir().unwrap();
        let address = format!("unix:path={}/absent", folder.path().display());
        (variables([("DBUS_SESSION_BUS_ADDRESS", &address)]), folder)
    };
    with_environment(no_bus, || {
        let errors = [
            OsKeychain.get("key").unwrap_err(),
            OsKeychain.set("key", &Secret::new("hunter2")).unwrap_err(),
            OsKeychain.delete("key").unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.code), [Code::KeychainUnavailable; 3]);
    });
}
