//! Tells the formats of data files apart.

use std::{fmt, path::Path, str::FromStr};

use crate::{Input, Result, error::quoted, input::whole_lines, libsvm};

/// The format of a data file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A table, separated by commas, semicolons, tabs or spaces.
    Csv,
    /// LIBSVM's `label index:value …` lines.
    Libsvm,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 2] = [Self::Csv, Self::Libsvm];

    /// The name that [`str::parse`] takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Libsvm => "libsvm",
        }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &["csv", "tsv"],
            Self::Libsvm => &["libsvm", "svm", "svmlight"],
        }
    }

    /// The format that the extension names, before any `.gz`, or else the one that the first lines
    /// are in. Nothing is consumed.
    pub fn detect(input: &mut Input) -> Result<Self> {
        let name = input.name().to_ascii_lowercase();
        let extension = Path::new(name.trim_end_matches(".gz")).extension();
        let is_named = |format: &Self| {
            extension.is_some_and(|found| format.extensions().iter().any(|&known| found == known))
        };
        Ok(match Self::ALL.into_iter().find(is_named) {
            Some(format) => format,
            None if libsvm::is_recognised(input.peek(whole_lines)?) => Self::Libsvm,
            None => Self::Csv,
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
