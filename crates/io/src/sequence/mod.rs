//! Files of labelled sequences, with one token on each line.

mod attributes;
mod columns;
mod recognise;

use std::{borrow::Cow, mem::take, path::Path};

use foldhash::HashMap;
use wideberth_estimator::Attributes;

use attributes::Queries;
pub use columns::ColumnLayout;
use columns::Columns;
pub(crate) use recognise::{is_conllu, recognise};

use crate::{Class, Error, Format, Input, Result, blocks::batches, input::whole_lines};

/// The tokens after which a batch ends with its sequence.
const BATCH_TOKENS: usize = 1 << 16;

/// The tokens of some sequences.
#[derive(Debug, Clone, PartialEq)]
pub enum Sequences {
    /// From CoNLL and CoNLL-U: `cells[sequence][token][column]`. Columns keep their places in the
    /// file, but the cells of the label's column are empty.
    Columns(Vec<Vec<Vec<String>>>, ColumnLayout),
    /// From CRFsuite and SVM-hmm.
    Attributes(Vec<Attributes>),
}

/// The sequences of a file. None is empty.
#[derive(Debug, Clone, PartialEq)]
pub struct SequenceData {
    /// The tokens.
    pub x: Sequences,
    /// The label of each token. There are none if the reader was told not to read them.
    pub labels: Vec<Vec<Class>>,
    /// The line of each token, counted from 1.
    pub lines: Vec<Vec<usize>>,
}

/// Reads a file of sequences in the format that [`Format::detect_sequences`] finds.
pub fn read_sequences(path: impl AsRef<Path>) -> Result<SequenceData> {
    let mut input = Input::open(path)?;
    let format = Format::detect_sequences(&mut input)?;
    SequenceReader::new(input, format).read()
}

/// Reads sequences, whole or in batches. An input without any token is an error.
///
/// ```
/// use wideberth_io::{Format, Input, SequenceReader};
///
/// let input = Input::new("example", &b"He PRP B-NP\nleft VBD B-VP\n\nGo VB B-VP\n"[..])?;
/// let data = SequenceReader::new(input, Format::Conll).target(2).read()?;
/// assert_eq!(data.labels[1], ["VB".into()]);
/// # Ok::<(), wideberth_io::Error>(())
/// ```
#[derive(Debug)]
pub struct SequenceReader {
    lines: Lines,
    format: Format,
    target: Option<usize>,
    layout: Option<ColumnLayout>,
    labelled: bool,
    classes: HashMap<String, Class>,
    has_tokens: bool,
}

/// The parser of one format, with the tokens that it has read of the current sequence.
enum Syntax {
    Columns(Columns),
    Crfsuite(Attributes),
    Svmhmm(Attributes, Queries),
}

/// What a line held.
enum Line<'t> {
    Nothing,
    /// The end of the current sequence, if there is one. The line is then parsed again.
    Break,
    /// A token, with this label.
    Token(Cow<'t, str>),
}

impl SequenceReader {
    /// A reader of `format`, which must be one that [has sequences](Format::has_sequences).
    pub fn new(input: Input, format: Format) -> Self {
        Self {
            lines: Lines {
                input,
                block: String::new(),
                start: 0,
                number: 1,
            },
            format,
            target: None,
            layout: None,
            labelled: true,
            classes: HashMap::default(),
            has_tokens: false,
        }
    }

    /// Takes the labels from this column, counted from 1. Default: the last in CoNLL, and 4, the
    /// universal part of speech, in CoNLL-U.
    pub fn target(self, column: usize) -> Self {
        Self {
            target: Some(column),
            ..self
        }
    }

    /// Expects the columns of a training file. Unless labels are read, theirs may be left out.
    pub fn layout(self, layout: ColumnLayout) -> Self {
        Self {
            layout: Some(layout),
            ..self
        }
    }

    /// Whether to read the labels. Default: true.
    pub fn labelled(self, labelled: bool) -> Self {
        Self { labelled, ..self }
    }

    /// Reads all sequences.
    pub fn read(mut self) -> Result<SequenceData> {
        let mut syntax = self.syntax()?;
        self.read_tokens(&mut syntax, usize::MAX)
    }

    /// Reads the sequences in order, some tens of thousands of tokens at a time.
    pub fn batches(mut self) -> Result<impl Iterator<Item = Result<SequenceData>>> {
        let mut syntax = self.syntax()?;
        Ok(batches(move || {
            Ok(Some(self.read_tokens(&mut syntax, BATCH_TOKENS)?)
                .filter(|data| !data.lines.is_empty()))
        }))
    }

    fn syntax(&mut self) -> Result<Syntax> {
        let name = self.lines.input.name().to_owned();
        let syntax = match (self.format, self.target) {
            (Format::Conll | Format::Conllu, _) => {
                let start = self.lines.input.peek(whole_lines)?;
                Columns::new(self.format, start, self.target, self.layout, self.labelled)
                    .map(Syntax::Columns)
            }
            (Format::Crfsuite, None) => Ok(Syntax::Crfsuite(Attributes::default())),
            (Format::Svmhmm, None) => Ok(Syntax::Svmhmm(Attributes::default(), Queries::default())),
            (format @ (Format::Crfsuite | Format::Svmhmm), Some(_)) => Err(format!(
                "in the format {format} the label comes first; leave out --target"
            )),
            (format, _) => Err(format!(
                "the format {format} has no sequences; conll, conllu, crfsuite and svmhmm have"
            )),
        };
        syntax.map_err(|problem| Error::file(&name, problem))
    }

    /// Reads whole sequences until it has `wanted` tokens.
    fn read_tokens(&mut self, syntax: &mut Syntax, wanted: usize) -> Result<SequenceData> {
        let file = self.lines.input.name().to_owned();
        let (mut cells, mut described) = (Vec::new(), Vec::new());
        let (mut labels, mut lines, mut tokens) = (Vec::new(), Vec::new(), 0);
        while tokens < wanted
            && let Some((own_labels, own_lines)) = self.read_sequence(syntax, &file)?
        {
            match syntax {
                Syntax::Columns(columns) => cells.push(take(&mut columns.tokens)),
                Syntax::Crfsuite(attributes) | Syntax::Svmhmm(attributes, _) => {
                    // The copy has no spare capacity.
                    described.push(attributes.clone());
                    attributes.clear();
                }
            }
            tokens += own_lines.len();
            labels.extend(self.labelled.then_some(own_labels));
            lines.push(own_lines);
        }
        self.has_tokens |= tokens > 0;
        if !self.has_tokens {
            return Err(Error::no_rows(&self.lines.input));
        }
        let x = match syntax {
            Syntax::Columns(columns) => Sequences::Columns(cells, columns.layout),
            _ => Sequences::Attributes(described),
        };
        Ok(SequenceData { x, labels, lines })
    }

    /// Reads a sequence into `syntax`, and returns the labels and the lines of its tokens.
    fn read_sequence(
        &mut self,
        syntax: &mut Syntax,
        file: &str,
    ) -> Result<Option<(Vec<Class>, Vec<usize>)>> {
        let (mut labels, mut lines) = (Vec::new(), Vec::new());
        while let Some((number, text)) = self.lines.peek()? {
            let length = text.len();
            let line = match syntax {
                Syntax::Columns(columns) => columns.parse(text),
                Syntax::Crfsuite(tokens) => attributes::parse_crfsuite(text, tokens),
                Syntax::Svmhmm(tokens, queries) => attributes::parse_svmhmm(text, tokens, queries),
            };
            match line.map_err(|problem| Error::line(file, number, problem))? {
                Line::Break if !lines.is_empty() => break,
                Line::Token(label) => {
                    if self.labelled && !self.classes.contains_key(&*label) {
                        self.classes.insert(label.to_string(), Class::tag(&label));
                    }
                    labels.extend(self.classes.get(&*label).cloned());
                    lines.push(number);
                }
                _ => {}
            }
            self.lines.advance(length);
        }
        Ok((!lines.is_empty()).then_some((labels, lines)))
    }
}

/// The lines of an input, one at a time.
#[derive(Debug)]
struct Lines {
    input: Input,
    block: String,
    /// Where in `block` the next line starts, and its number.
    start: usize,
    number: usize,
}

impl Lines {
    fn peek(&mut self) -> Result<Option<(usize, &str)>> {
        if self.start >= self.block.len() {
            self.block.clear();
            self.input.append_lines(&mut self.block)?;
            self.start = 0;
        }
        Ok(self.block[self.start..]
            .lines()
            .next()
            .map(|line| (self.number, line)))
    }

    fn advance(&mut self, length: usize) {
        self.start += length + 1;
        self.number += 1;
    }
}
