//! A stream of text, whatever its source, compression, encoding and line ends.

use std::{
    fmt,
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memchr::{memchr, memchr_iter, memchr2};

use crate::{
    Error, Result,
    blocks::{Block, utf8},
    error::quoted,
};

/// The longest line that a file can have: 64 MiB.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// The text that one thread parses at a time. With what it becomes, it fits in a core's cache.
const BLOCK_BYTES: usize = 1 << 18;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Text to be read once, from start to end.
///
/// Gzip is recognised by its first bytes, and UTF-16 by its byte-order mark. Lines may end in LF,
/// CRLF or CR.
pub struct Input {
    name: String,
    reader: Box<dyn Read + Send>,
    /// Text that has been read but not handed out, with every line end turned into LF.
    pending: Vec<u8>,
    /// The number of the line that `pending` starts in.
    line: usize,
    after_carriage_return: bool,
    within_line: bool,
    ended: bool,
}

impl Input {
    /// Opens a file, or standard input for the path `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_encoded(path, None)
    }

    /// Opens a file whose `encoding`, such as `windows-1252` or `shift_jis`, may not be UTF-8.
    /// A byte-order mark overrides it.
    pub fn open_encoded(path: impl AsRef<Path>, encoding: Option<&str>) -> Result<Self> {
        let path = path.as_ref();
        if path == "-" {
            return Self::decoding("standard input", io::stdin(), encoding);
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| Error::io(&name, cause))?;
        Self::decoding(&name, file, encoding)
    }

    /// Reads from any stream. Messages call it `name`.
    pub fn new(name: &str, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::decoding(name, reader, None)
    }

    fn decoding(
        name: &str,
        reader: impl Read + Send + 'static,
        encoding: Option<&str>,
    ) -> Result<Self> {
        let look_up = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                let examples = "utf-8, utf-16le, windows-1252, latin1, shift_jis and gbk";
                let label = quoted(label);
                Error::file(name, format!("{label} is not an encoding; {examples} are"))
            })
        };
        let encoding = encoding.map(look_up).transpose()?;
        let text = DecodeReaderBytesBuilder::new()
            // UTF-8 passes through, so that invalid bytes are reported and not replaced.
            .encoding(encoding.filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .bom_override(true)
            .strip_bom(true)
            .build(decompressed(reader).map_err(|cause| Error::io(name, cause))?);
        Ok(Self {
            name: name.into(),
            reader: Box::new(text),
            pending: Vec::new(),
            line: 1,
            after_carriage_return: false,
            within_line: false,
            ended: false,
        })
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All of the text, for a small file such as a template.
    pub fn into_text(mut self) -> Result<String> {
        let mut text = String::new();
        while self.append_lines(&mut text)? > 0 {}
        Ok(text)
    }

    /// Adds the next block of whole lines to `text`, and returns its length.
    pub(crate) fn append_lines(&mut self, text: &mut String) -> Result<usize> {
        let (file, line) = (self.name.clone(), self.line);
        let lines = utf8(
            &file,
            Block {
                text: self.peek(whole_lines)?,
                line,
            },
        )?;
        text.push_str(lines);
        let length = lines.len();
        self.skip(length);
        Ok(length)
    }

    /// The number of the next line, counted from 1.
    pub(crate) fn line(&self) -> usize {
        self.line
    }

    /// Whether the text that was last taken lacks a final line end.
    pub(crate) fn ends_within_line(&self) -> bool {
        self.within_line
    }

    /// The next block of text, which stays unread. It is empty at the end of the input.
    ///
    /// `whole` gives the length of the whole records that a text starts with, if there are any.
    pub(crate) fn peek(&mut self, whole: impl Fn(&[u8]) -> Option<usize>) -> Result<&[u8]> {
        let mut wanted = BLOCK_BYTES;
        loop {
            self.fill(wanted)?;
            if self.ended {
                return Ok(&self.pending);
            }
            if let Some(length) = whole(&self.pending) {
                return Ok(&self.pending[..length]);
            }
            if wanted > MAX_LINE_BYTES {
                let cause = match memchr(b'\n', &self.pending) {
                    Some(_) => "a quote opens here and is not closed within",
                    None => "the line is longer than",
                };
                let problem = format!("{cause} the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(Error::line(&self.name, self.line, problem));
            }
            wanted = (2 * wanted).min(MAX_LINE_BYTES + 1);
        }
    }

    /// Moves the next `length` bytes, which [`Input::peek`] has shown, into `block`.
    pub(crate) fn take(&mut self, length: usize, block: &mut Vec<u8>) {
        block.clear();
        block.extend_from_slice(&self.pending[length..]);
        self.pending.truncate(length);
        std::mem::swap(block, &mut self.pending);
        self.line += count_lines(block);
        self.within_line = !block.ends_with(b"\n");
    }

    /// Passes over the next `length` bytes, which [`Input::peek`] has shown.
    pub(crate) fn skip(&mut self, length: usize) {
        self.take(length, &mut Vec::new());
    }

    fn fill(&mut self, wanted: usize) -> Result<()> {
        while !self.ended && self.pending.len() < wanted {
            let start = self.pending.len();
            self.pending.resize(wanted, 0);
            let read = read_fully(&mut self.reader, &mut self.pending[start..]);
            self.pending.truncate(start + read.as_ref().unwrap_or(&0));
            read.map_err(|cause| Error::io(&self.name, cause))?;
            self.ended = self.pending.len() < wanted;
            self.unify_line_ends(start)?;
        }
        Ok(())
    }

    /// Turns CRLF and CR into LF from `start` on, and refuses NUL, which no text holds.
    fn unify_line_ends(&mut self, start: usize) -> Result<()> {
        let text = &mut self.pending;
        let (mut from, mut to) = (start, start);
        while from < text.len() {
            if std::mem::take(&mut self.after_carriage_return) && text[from] == b'\n' {
                from += 1;
            }
            let length = memchr2(b'\r', 0, &text[from..]).unwrap_or(text.len() - from);
            if from != to {
                text.copy_within(from..from + length, to);
            }
            (from, to) = (from + length, to + length);
            match text.get(from) {
                None => break,
                Some(0) => {
                    let problem = "this is not text, as it holds a NUL byte; save a workbook as \
                                   CSV, unpack an archive, or for UTF-16 pass --encoding utf-16le";
                    let line = self.line + count_lines(&text[..to]);
                    return Err(Error::line(&self.name, line, problem));
                }
                Some(_) => text[to] = b'\n',
            }
            self.after_carriage_return = true;
            (from, to) = (from + 1, to + 1);
        }
        text.truncate(to);
        Ok(())
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Input({}, line {})", self.name, self.line)
    }
}

/// The bytes of `reader`, unpacked if they start as gzip does.
pub fn decompressed(mut reader: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut start = Vec::new();
    reader.by_ref().take(2).read_to_end(&mut start)?;
    let is_gzip = start == GZIP_MAGIC;
    let whole = Cursor::new(start).chain(reader);
    Ok(if is_gzip {
        Box::new(MultiGzDecoder::new(whole))
    } else {
        Box::new(whole)
    })
}

/// Fills `buffer` unless the stream ends first, so that blocks do not depend on how a pipe delivers.
fn read_fully(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// The number of line ends in `text`.
pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// The length of the whole lines that `text` starts with, if there are any.
pub(crate) fn whole_lines(text: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', text).map(|end| end + 1)
}
