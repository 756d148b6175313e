//! Tells the formats of data files apart.

use std::{fmt, path::Path, str::FromStr};

use crate::{Error, Input, Result, error::quoted, input::whole_lines, libsvm, sequence};

/// The format of a data file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A table, separated by commas, semicolons, tabs or spaces.
    Csv,
    /// LIBSVM's `label index:value …` lines.
    Libsvm,
    /// A token on each line, in columns, and a blank line after each sequence.
    Conll,
    /// The ten columns of Universal Dependencies.
    Conllu,
    /// CRFsuite's lines of a label and attributes.
    Crfsuite,
    /// LIBSVM's lines, grouped into sequences by `qid:`.
    Svmhmm,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [
        Self::Csv,
        Self::Libsvm,
        Self::Conll,
        Self::Conllu,
        Self::Crfsuite,
        Self::Svmhmm,
    ];

    /// The name that [`str::parse`] takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Libsvm => "libsvm",
            Self::Conll => "conll",
            Self::Conllu => "conllu",
            Self::Crfsuite => "crfsuite",
            Self::Svmhmm => "svmhmm",
        }
    }

    /// Whether it holds sequences of tokens, for a [`SequenceReader`](crate::SequenceReader).
    pub fn has_sequences(self) -> bool {
        !matches!(self, Self::Csv | Self::Libsvm)
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &["csv", "tsv"],
            Self::Libsvm => &["libsvm", "svm", "svmlight"],
            Self::Conll => &["conll", "iob", "iob2", "bio"],
            Self::Conllu => &["conllu"],
            Self::Crfsuite => &["crfsuite"],
            Self::Svmhmm => &["svmhmm"],
        }
    }

    /// The format that the extension names, before any `.gz`, or else the one that the first lines
    /// are in. Nothing is consumed.
    pub fn detect(input: &mut Input) -> Result<Self> {
        Ok(match Self::of_extension(input)? {
            Some(format) => format,
            None if libsvm::is_recognised(input.peek(whole_lines)?) => Self::Libsvm,
            None => Self::Csv,
        })
    }

    /// Like [`detect`](Self::detect), for a file that is known to hold sequences. By its lines alone
    /// such a file may pass for a table, or for LIBSVM data.
    pub fn detect_sequences(input: &mut Input) -> Result<Self> {
        Ok(match Self::of_extension(input)? {
            Some(format) if format.has_sequences() => format,
            _ => sequence::recognise(input.peek(whole_lines)?)
                .map_err(|problem| Error::file(input.name(), problem))?,
        })
    }

    fn of_extension(input: &mut Input) -> Result<Option<Self>> {
        let name = input.name().to_ascii_lowercase();
        let extension = Path::new(name.trim_end_matches(".gz")).extension();
        let is_named = |format: &Self| {
            extension.is_some_and(|found| format.extensions().iter().any(|&known| found == known))
        };
        Ok(match Self::ALL.into_iter().find(is_named) {
            // Many treebanks have the older extension.
            Some(Self::Conll) if sequence::is_conllu(input.peek(whole_lines)?) => {
                Some(Self::Conllu)
            }
            named => named,
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut formats = Self::ALL.into_iter();
        formats.find(|format| format.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("{} is not one of the formats {names}", quoted(name))
        })
    }
}
