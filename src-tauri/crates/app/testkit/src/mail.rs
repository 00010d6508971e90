use std::{
    fs,
    net::{Ipv4Addr, TcpStream},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::{free_port, programs::find, self_signed, wait_until};

/// aiosmtpd, which takes mail only over STARTTLS and after a login.
pub struct MailServer {
    pub url: String,
    /// It is its own authority.
    pub certificate: PathBuf,
    folder: TempDir,
    process: Child,
}

impl MailServer {
    pub const PASSWORD: &str = "a-mail-password";

    pub fn start() -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        let (_, certificate) = self_signed(folder.path());
        let mut python = Command::new(find("aiosmtpd").with_file_name("python"));
        python.args(["-c", include_str!("mail.py"), &port.to_string(), Self::PASSWORD]);
        let process = python.current_dir(&folder).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the mail server listens", || {
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
        });
        Self { url: format!("smtp://127.0.0.1:{port}"), certificate, folder, process }
    }

    /// Each with its recipients, subject and body, decoded.
    pub fn mails(&self) -> Vec<serde_json::Value> {
        let lines = fs::read_to_string(self.folder.path().join("mails")).unwrap_or_default();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for MailServer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
