//! The text files of one source, from disk or from a zip archive, within the size limits.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::Path,
};

use countersign_base::{Code, Error, Result, files};
use zip::ZipArchive;

use crate::limits;

/// Power BI writes these without a mark, and a guess takes their JSON for Chinese in the other byte order.
const IN_UTF_16: [&str; 2] = ["DataModelSchema", "Report/Layout"];

/// How many more bytes one source may read.
pub struct Allowance(u64);

impl Allowance {
    pub fn new() -> Self {
        Self(limits::SOURCE_BYTES)
    }

    pub fn read(&mut self, path: &Path) -> Result<String> {
        let size = path.metadata().map_err(|error| Error::io("read", path, &error))?.len();
        self.spend(&path.display().to_string(), size)?;
        self.decode(
            &path.display().to_string(),
            files::read(path, limits::FILE_BYTES)?,
            files::decode_export,
        )
    }

    /// Text may grow threefold as it is decoded, and the limits hold for that too.
    fn decode(
        &mut self,
        what: &str,
        bytes: Vec<u8>,
        decode: fn(&[u8]) -> String,
    ) -> Result<String> {
        let size = bytes.len();
        let text = decode(&bytes);
        if text.len() as u64 > limits::FILE_BYTES {
            return Err(files::too_large(what, limits::FILE_BYTES));
        }
        self.spend(what, text.len().saturating_sub(size) as u64)?;
        Ok(if text.contains('\r') { files::unix_lines(&text).into_owned() } else { text })
    }

    fn spend(&mut self, what: &str, bytes: u64) -> Result<()> {
        if bytes > limits::FILE_BYTES {
            return Err(files::too_large(what, limits::FILE_BYTES));
        }
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            files::too_large(&format!("{what}, with the files beside it,"), limits::SOURCE_BYTES)
        })?;
        Ok(())
    }
}

/// A zip archive. Its entries are read into memory and never written to disk.
pub struct Archive {
    label: String,
    zip: ZipArchive<BufReader<File>>,
}

/// A file's path inside its archive, and its text.
pub struct Entry {
    pub name: String,
    pub text: String,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let label = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = File::open(path).map_err(|error| Error::io("read", path, &error))?;
        let zip = ZipArchive::new(BufReader::new(file)).map_err(|error| damaged(&label, error))?;
        Ok(Self { label, zip })
    }

    /// Entry names with forward slashes, without the shadow files that macOS adds.
    pub fn names(&self) -> impl Iterator<Item = (usize, String)> {
        let names = self.zip.file_names().enumerate();
        names
            .filter_map(|(index, name)| Some((index, name.ok()?.replace('\\', "/"))))
            .filter(|(_, name)| !name.split('/').any(|p| p == "__MACOSX" || p.starts_with("._")))
    }

    pub fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    /// An entry that is not text, and may be too large to hold.
    pub fn stream(&mut self, name: &str) -> std::io::Result<impl Read + use<'_>> {
        Ok(self.zip.by_name(name)?)
    }

    /// The wanted entries in the order of their names.
    pub fn read(mut self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Entry>> {
        if self.zip.len() > limits::ENTRIES {
            return Err(limits::too_many_entries(&self.label));
        }
        let mut chosen: Vec<_> = self.names().filter(|(_, name)| wanted(name)).collect();
        chosen.sort_by(|a, b| a.1.cmp(&b.1));
        let label = &self.label;

        let mut allowance = Allowance::new();
        for (index, name) in &chosen {
            let size = self.zip.by_index(*index).map_err(|error| damaged(label, error))?.size();
            allowance.spend(&format!("{name} in {label}"), size)?;
        }
        let unpack = |(index, name): (usize, String)| {
            let entry = self.zip.by_index(index).map_err(|error| damaged(label, error))?;
            let (size, mut bytes) = (entry.size(), Vec::new());
            entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(label, error))?;
            if bytes.len() as u64 > size {
                return Err(damaged(label, "an entry is larger than it claims"));
            }
            let decode = if IN_UTF_16.contains(&&*name) {
                files::decode_utf16
            } else {
                files::decode_export
            };
            Ok(Entry {
                text: allowance.decode(&format!("{name} in {label}"), bytes, decode)?,
                name,
            })
        };
        chosen.into_iter().map(unpack).collect()
    }
}

/// By its first bytes, since a download does not always get the extension of its content.
pub fn is_zip(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"PK"
}

fn damaged(label: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{label} could not be unpacked: {cause}."),
        "Download or export it again, without a password.",
    )
}
