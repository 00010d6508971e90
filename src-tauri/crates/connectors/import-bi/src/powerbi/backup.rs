//! The `DataModel` of a `.pbix`: an Analysis Services backup, of which one file is wanted.
//!
//! It is one compressed stream with its directory at the end. The rows lie in between, and are
//! dropped as they are decoded: they reach neither a parser nor the disk.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use compcol::{vec::decompress_to_vec_capped, xpress::Xpress};
use ripbi_xpress9::Decoder;
use roxmltree::Node;

use crate::{
    limits,
    xml::{self, Element},
};

const SIGNATURE_BYTES: usize = 102;
const ONE_STREAM: &str = "This backup was created using XPress9 compression.";
const MANY_STREAMS: &str = "This backup was created using multithreaded XPrs9.";
/// The first page, after its own signature.
const HEADER: Place = Place { offset: 72, size: 4096 - 72 };
const CHECKSUM_BYTES: u64 = 4;
const METADATA: &str = "metadata.sqlitedb";

#[derive(Clone, Copy)]
struct Place {
    offset: u64,
    size: u64,
}

/// A backup that can be read from its start as often as needed.
pub trait Backup {
    fn open(&mut self) -> io::Result<impl Read>;
}

/// The SQLite file that describes the model.
pub fn metadata(backup: &mut impl Backup) -> io::Result<Vec<u8>> {
    let mut header = text(backup, HEADER)?;
    let header = parse(&mut header)?;
    let header = header.root_element();
    let is_set = |flag| header.content_of(flag) == "true";
    if is_set("EncryptionFlag") {
        return Err(damaged("it is encrypted"));
    }

    let mut directory = text(backup, place(header, "DataSize")?)?;
    let directory = parse(&mut directory)?;
    let stored = |name: &str| {
        let mut files = directory.root_element().all("BackupFile");
        let file = files.find(|it| it.content_of("Path") == name);
        let place = place(file.ok_or_else(|| damaged("its directory is incomplete"))?, "Size")?;
        let checksum = if is_set("ErrorCode") { CHECKSUM_BYTES } else { 0 };
        io::Result::Ok(Place { size: place.size.saturating_sub(checksum), ..place })
    };

    // The log gives each file's name in the directory.
    let mut log = text(backup, stored("LOG")?)?;
    let log = parse(&mut log)?;
    let file = log
        .root_element()
        .all_below("BackupFile")
        .find(|it| it.content_of("Path").ends_with(METADATA));
    let file = file.ok_or_else(|| damaged("its model is of a level below 1200"))?;
    let bytes = read(backup, stored(&file.content_of("StoragePath"))?)?;
    if is_set("ApplyCompression") { unpack_blocks(&bytes) } else { Ok(bytes) }
}

fn place(node: Node, size: &'static str) -> io::Result<Place> {
    let number =
        |tag| node.content_of(tag).parse().map_err(|_| damaged("its directory is incomplete"));
    Ok(Place { offset: number("m_cbOffsetHeader")?, size: number(size)? })
}

fn read(backup: &mut impl Backup, Place { offset, size }: Place) -> io::Result<Vec<u8>> {
    if offset > limits::BACKUP_BYTES || size > limits::FILE_BYTES {
        return Err(damaged("it is over the size limit"));
    }
    let (mut stream, mut bytes) = (decoded(backup.open()?)?, Vec::new());
    io::copy(&mut (&mut stream).take(offset), &mut io::sink())?;
    stream.take(size).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == size { Ok(bytes) } else { Err(damaged("it is cut short")) }
}

fn text(backup: &mut impl Backup, place: Place) -> io::Result<String> {
    // The parts are UTF-8 or UTF-16, with or without a mark, and only their ASCII matters.
    let bytes = read(backup, place)?.into_iter().filter(|byte| byte.is_ascii() && *byte >= b' ');
    Ok(bytes.map(char::from).collect())
}

fn parse(text: &mut String) -> io::Result<roxmltree::Document<'_>> {
    xml::parse(text, "").map_err(|_| damaged("its directory is not XML"))
}

fn decoded<'r>(mut stream: impl Read + 'r) -> io::Result<Box<dyn Read + 'r>> {
    let signature: [u8; SIGNATURE_BYTES] = bytes(&mut stream)?;
    let is = |text: &str| {
        signature.starts_with(&Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)))
    };
    let groups = if is(ONE_STREAM) {
        [(1, u64::MAX), (0, 0)]
    } else if is(MANY_STREAMS) {
        let mut number = || bytes(&mut stream).map(u64::from_le_bytes);
        let [chunks, first_chunks, first_streams, streams, _] =
            [number()?, number()?, number()?, number()?, number()?];
        [(first_streams, first_chunks), (streams, chunks)]
    } else {
        return Ok(Box::new(Cursor::new(signature).chain(stream)));
    };
    let groups = groups.into_iter().filter(|(_, chunks)| *chunks > 0);
    let starts = groups.flat_map(|(streams, chunks)| {
        (0..streams).flat_map(move |_| (0..chunks).map(|at| at == 0))
    });
    Ok(Box::new(Chunks {
        stream: BufReader::new(stream),
        starts,
        decoder: None,
        chunk: Cursor::default(),
    }))
}

/// XPress9 chunks. Each refers back to those before it in its stream.
struct Chunks<R, S> {
    stream: R,
    /// For each chunk, whether it starts a stream.
    starts: S,
    decoder: Option<Decoder>,
    chunk: Cursor<Vec<u8>>,
}

impl<R: BufRead, S: Iterator<Item = bool>> Read for Chunks<R, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty()
            && !self.stream.fill_buf()?.is_empty()
            && let Some(is_first) = self.starts.next()
        {
            let mut size = || match u32::from_le_bytes(bytes(&mut self.stream)?) as usize {
                size @ 1..=limits::CHUNK_BYTES => Ok(size),
                _ => Err(damaged("a chunk has an impossible size")),
            };
            let (mut chunk, mut packed) = (vec![0; size()?], vec![0; size()?]);
            self.stream.read_exact(&mut packed)?;
            let decoder = self.decoder.take().filter(|_| !is_first).map_or_else(Decoder::new, Ok);
            let decoder = self.decoder.insert(decoder.map_err(io::Error::other)?);
            decoder.decode_chunk(&packed, &mut chunk).map_err(|_| damaged("a chunk is damaged"))?;
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}

/// Older backups compress each file again, in blocks of plain Xpress.
fn unpack_blocks(mut rest: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    while !rest.is_empty() {
        let mut size = || bytes(&mut rest).map(|it| usize::from(u16::from_le_bytes(it)));
        let (whole, packed) = (size()?, size()?);
        let block = rest.split_off(..packed).ok_or_else(|| damaged("it is cut short"))?;
        let block = if whole == packed {
            Some(block.to_vec())
        } else {
            // The library wants the size first, in eight bytes.
            let size = whole as u64;
            decompress_to_vec_capped::<Xpress>(&[&size.to_le_bytes(), block].concat(), size).ok()
        };
        file.extend(
            block.filter(|it| it.len() == whole).ok_or_else(|| damaged("a block is damaged"))?,
        );
        if file.len() as u64 > limits::FILE_BYTES {
            return Err(damaged("it is over the size limit"));
        }
    }
    Ok(file)
}

fn bytes<const N: usize>(stream: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn damaged(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}
