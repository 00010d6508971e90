//! The one place where files become text, so that every format accepts the same encodings.

use std::{
    borrow::Cow,
    fs,
    io::{Read, Write},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Code, Error, Result};

pub const MIB: u64 = 1 << 20;

/// By the detector's names for them.
const EXPORT_ENCODINGS: [(&str, &Encoding); 5] = [
    ("ascii", UTF_8),
    ("utf-8", UTF_8),
    ("utf-16-le", UTF_16LE),
    ("utf-16-be", UTF_16BE),
    ("cp1252", WINDOWS_1252),
];

/// Reads a whole file, and refuses one over `limit` bytes before reading any of it.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let failed = |error| Error::io("read", path, &error);
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        let message = format!("{} is not a file.", path.display());
        return Err(Error::new(Code::Unreadable, message, "Give the path of a file."));
    }
    if metadata.len() > limit {
        return Err(too_large(&path.display().to_string(), limit));
    }
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or_default());
    fs::File::open(path).map_err(failed)?.take(limit).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

/// [`read`], then [`decode`].
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(decode(read(path, limit)?))
}

pub fn too_large(what: &str, limit: u64) -> Error {
    Error::new(
        Code::TooLarge,
        format!("{what} is larger than the limit of {} MiB.", limit.div_ceil(MIB)),
        "Check that it is the right file, or split it.",
    )
}

/// For formats that are UTF-8, unless a byte order mark says UTF-16. A bad byte becomes U+FFFD, and
/// line ends are left as they are.
pub fn decode(bytes: Vec<u8>) -> String {
    UTF_8.decode(&bytes).0.into_owned()
}

/// For formats that are UTF-16 as Windows writes it.
pub fn decode_utf16(bytes: &[u8]) -> String {
    UTF_16LE.decode(bytes).0.into_owned()
}

/// For what Excel and the BI tools save, which may also be Windows-1252, or UTF-16 without a mark.
pub fn decode_export(bytes: &[u8]) -> String {
    let options = chardet::DetectOptions {
        include_encodings: Some(EXPORT_ENCODINGS.map(|(name, _)| name.to_owned()).into()),
        no_match_encoding: "utf-8".to_owned(),
        compat_names: false,
        ..Default::default()
    };
    let found = chardet::detect_with(bytes, &options).ok().and_then(|found| found.encoding);
    let known = EXPORT_ENCODINGS.iter().find(|(name, _)| found.as_deref() == Some(name));
    known.map_or(UTF_8, |(_, encoding)| encoding).decode(bytes).0.into_owned()
}

/// For a file that will be written back, where a replaced byte would be lost for good.
pub fn read_exactly(path: &Path, limit: u64) -> Result<String> {
    match UTF_8.decode(&read(path, limit)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => {
            let message = format!("{} is not UTF-8, so it was left as it is.", path.display());
            Err(Error::new(Code::Unreadable, message, "Save it as UTF-8, and try again."))
        }
    }
}

/// Turns CRLF and lone CR into LF.
pub fn unix_lines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// Replaces a file in one step, so that a crash or a full disk leaves the old content.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let failed = |error| Error::io("write", path, &error);
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    create_folder(folder)?;
    // Opened by hand because tempfile would hide the file from the user's group.
    let mut draft = tempfile::Builder::new()
        .make_in(folder, |draft| fs::File::create_new(draft))
        .map_err(failed)?;
    if let Ok(existing) = fs::metadata(&target) {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    draft.write_all(content.as_ref()).map_err(failed)?;
    draft.as_file().sync_all().map_err(failed)?;
    draft.persist(&target).map_err(|error| failed(error.error))?;
    Ok(())
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| Error::io("create", path, &error))
}

/// `path` as seen from `root`, with forward slashes on every platform.
pub fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "name = \"Étape\"";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let saved = [
            text.as_bytes().to_vec(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", little.as_slice()].concat(),
            [b"\xFE\xFF", big.as_slice()].concat(),
            little,
            big,
            WINDOWS_1252.encode(text).0.into_owned(),
        ];
        for bytes in saved {
            assert_eq!(decode_export(&bytes), text);
        }
    }

    #[test]
    fn one_bad_byte_spoils_only_itself_and_keeps_a_file_from_being_written_back() {
        let bytes = ["name = \"Étape\" # caf".as_bytes(), b"\xE9\n"].concat();
        for text in [decode_export(&bytes), decode(bytes.clone())] {
            assert_eq!(text, "name = \"Étape\" # caf\u{fffd}\n");
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        write(file.path(), bytes).unwrap();
        assert_eq!(read_exactly(file.path(), MIB).unwrap_err().code, Code::Unreadable);
    }

    #[test]
    fn a_file_over_the_limit_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("nested/big.txt");
        write(&path, "12345").unwrap();
        assert_eq!(read(&path, 4).unwrap_err().code, Code::TooLarge);
        assert_eq!(read(&path, 5).unwrap(), b"12345");
    }
}
