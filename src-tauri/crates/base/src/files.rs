//! The one place where files become text, so that every format accepts the same encodings.

use std::{
    borrow::Cow,
    fs,
    io::{Read, Write},
    path::Path,
};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Code, Error, Result};

pub const MIB: u64 = 1 << 20;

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

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, and otherwise Windows-1252.
/// Line ends are left as they are.
pub fn decode(bytes: Vec<u8>) -> String {
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    // Every format that we read starts with ASCII, which UTF-16 pads with a zero byte.
    let unmarked = match bytes.as_slice() {
        [0, 1..=255, ..] => Some(UTF_16BE),
        [1..=255, 0, ..] => Some(UTF_16LE),
        _ => None,
    };
    match marked.or(unmarked) {
        Some(encoding) => encoding.decode_with_bom_removal(&bytes).0.into_owned(),
        None => String::from_utf8(bytes)
            .unwrap_or_else(|error| WINDOWS_1252.decode(error.as_bytes()).0.into_owned()),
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
            assert_eq!(decode(bytes), text);
        }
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
