//! Parses blocks of text on all threads, and joins the results in the order of the file.
//!
//! Each thread reads a block, parses it while it is in that core's cache, and appends what is next
//! in order. Reading and decompressing thus overlap with parsing, and the text is never held whole.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rayon::prelude::*;

use crate::{Error, Input, Result, input::count_lines};

/// The number of blocks in one batch of a streaming reader: about 4 MiB of text.
pub(crate) const BATCH_BLOCKS: usize = 16;

/// Whole records of an input.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub text: &'a [u8],
    /// The number of the first line.
    pub line: usize,
}

/// The text of `block`, which must be UTF-8.
pub(crate) fn utf8<'a>(file: &str, block: Block<'a>) -> Result<&'a str> {
    str::from_utf8(block.text).map_err(|error| {
        let line = block.line + count_lines(&block.text[..error.valid_up_to()]);
        let problem = "the text is not UTF-8; pass --encoding with the name of its encoding, such \
                       as windows-1252";
        Error::line(file, line, problem)
    })
}

/// The rows parsed from some text.
pub(crate) trait Part: Send {
    fn rows(&self) -> usize;

    /// Adds the rows that come next in the file.
    fn append(&mut self, next: Self);
}

/// Parses `blocks` blocks at a time and appends them to `all`, until it has a row or the input
/// ends. Of several errors, it returns the first in the file.
///
/// `whole` says where a block may end, as for [`Input::peek`].
pub(crate) fn parse_blocks<P: Part>(
    input: &mut Input,
    blocks: usize,
    whole: impl Fn(&[u8]) -> Option<usize> + Sync,
    parse: impl Fn(Block) -> Result<P> + Sync,
    mut all: P,
) -> Result<P> {
    while all.rows() == 0 && !input.peek(&whole)?.is_empty() {
        parse_in_parallel(input, blocks, &whole, &parse, &mut all)?;
    }
    Ok(all)
}

fn parse_in_parallel<P: Part>(
    input: &mut Input,
    limit: usize,
    whole: impl Fn(&[u8]) -> Option<usize> + Sync,
    parse: impl Fn(Block) -> Result<P> + Sync,
    all: &mut P,
) -> Result<()> {
    let source = Mutex::new(Source {
        input,
        taken: 0,
        limit,
    });
    let sink = Mutex::new(Sink {
        all,
        early: BTreeMap::new(),
        appended: 0,
        outcome: Ok(()),
    });
    let work = |_| {
        let mut text = Vec::new();
        loop {
            let Some((position, line)) = lock(&source).next(&whole, &mut text) else {
                return;
            };
            let part = line.and_then(|line| parse(Block { text: &text, line }));
            if !lock(&sink).accept(position, part) {
                return lock(&source).limit = 0;
            }
        }
    };
    (0..rayon::current_num_threads())
        .into_par_iter()
        .for_each(work);
    let sink = sink.into_inner().unwrap_or_else(PoisonError::into_inner);
    sink.outcome
}

/// Locks `mutex`, even after another thread has panicked: that panic is reported by itself.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Source<'a> {
    input: &'a mut Input,
    taken: usize,
    limit: usize,
}

impl Source<'_> {
    /// Reads a block into `text`, and returns its position and the number of its first line.
    fn next(
        &mut self,
        whole: impl Fn(&[u8]) -> Option<usize>,
        text: &mut Vec<u8>,
    ) -> Option<(usize, Result<usize>)> {
        if self.taken >= self.limit {
            return None;
        }
        let line = self.input.line();
        let length = self.input.peek(whole).map(<[u8]>::len);
        match length {
            Ok(0) => return None,
            Ok(length) => self.input.take(length, text),
            Err(_) => self.limit = 0,
        }
        self.taken += 1;
        Some((self.taken - 1, length.map(|_| line)))
    }
}

struct Sink<'a, P> {
    all: &'a mut P,
    /// Parts that were ready before their turn.
    early: BTreeMap<usize, Result<P>>,
    appended: usize,
    outcome: Result<()>,
}

impl<P: Part> Sink<'_, P> {
    /// Takes the part at `position`, and returns whether reading should go on.
    fn accept(&mut self, position: usize, part: Result<P>) -> bool {
        let parsed = part.is_ok();
        self.early.insert(position, part);
        while self.outcome.is_ok()
            && let Some(part) = self.early.remove(&self.appended)
        {
            self.outcome = part.map(|part| self.all.append(part));
            self.appended += 1;
        }
        parsed && self.outcome.is_ok()
    }
}

/// The batches that `next` reads, up to its first `None` or error.
pub(crate) fn batches<Batch>(
    mut next: impl FnMut() -> Result<Option<Batch>>,
) -> impl Iterator<Item = Result<Batch>> {
    let mut failed = false;
    std::iter::from_fn(move || {
        let batch = if failed { None } else { next().transpose() }?;
        failed = batch.is_err();
        Some(batch)
    })
}
