//! Feature templates in the syntax of CRF++.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use wideberth_estimator::Attributes;

use super::TokenFeatures;

/// Turns tokens that are rows of text cells into attributes.
///
/// Each line that starts with `U` makes one attribute for each token: the line itself, with every
/// `%x[row,column]` replaced by the cell `row` tokens away. Columns count from 0. A line `B` asks for
/// transitions, and `#` starts a comment line. In place of `x`, a macro may name `lower`, `shape`,
/// `prefixN` or `suffixN`, where N is a number of characters.
///
/// ```
/// use wideberth_ssvm::{Attribute, Attributes, Template, TokenFeatures};
///
/// let template: Template = "U1:%x[-1,0]/%shape[0,0]\nB".parse()?;
/// let (sentence, mut space) = (vec![vec!["in"], vec!["B-52s"]], Attributes::default());
/// let attributes = template.describe(&sentence, &mut space)?;
/// assert!(attributes.token(1).eq([(Attribute::Name("U1:in/A-0a"), 1.0)]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Template {
    lines: Vec<Line>,
    has_transitions: bool,
}

/// Why a text is no [`Template`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct TemplateError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong, and what to do.
    pub problem: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Line {
    source: String,
    /// Each macro, after the text that comes before it.
    macros: Vec<(String, Macro)>,
    tail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Macro {
    view: View,
    row: i32,
    column: usize,
}

/// What a macro shows of its cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum View {
    Whole,
    Lower,
    Shape,
    Prefix(usize),
    Suffix(usize),
}

impl Template {
    /// A template that suits most tagging tasks: windows over the column of the `word` and over the
    /// `others`, and the word's affixes and shape.
    pub fn standard(word: usize, others: impl IntoIterator<Item = usize>) -> Self {
        let window = |view: &str, column: usize, rows: &[i32]| {
            let macros = rows.iter().map(|row| format!("%{view}[{row},{column}]"));
            macros.collect::<Vec<_>>().join("/")
        };
        let runs = |view, column, length: usize, reach: i32| {
            let rows: Vec<i32> = (-reach..=reach).collect();
            rows.windows(length)
                .map(|rows| window(view, column, rows))
                .collect::<Vec<_>>()
        };
        let affixes = [
            "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4",
        ];
        let mut lines = vec![String::new(), window("lower", word, &[-1, 1])];
        lines.extend(runs("x", word, 1, 1));
        for view in ["lower", "shape"] {
            lines.extend([runs(view, word, 1, 2), runs(view, word, 2, 1)].concat());
        }
        lines.extend(affixes.map(|view| window(view, word, &[0])));
        for column in others {
            lines.extend((1..=3).flat_map(|length| runs("x", column, length, 2)));
            for near in runs("lower", word, 1, 1) {
                lines.extend(
                    runs("x", column, 1, 1)
                        .iter()
                        .map(|cell| format!("{near}/{cell}")),
                );
            }
        }
        let lines = lines
            .iter()
            .enumerate()
            .map(|(number, line)| format!("U{number:02}:{line}\n"));
        (lines.collect::<String>() + "B")
            .parse()
            .expect("the standard template is valid")
    }

    /// An `attribute` that this template made, with the macros of its line in place of the line's
    /// name: `U28:IN` may become `%x[0,1] = IN`.
    pub fn explain(&self, attribute: &str) -> Option<String> {
        let (name, value) = attribute.split_once(':')?;
        let mut macros = (self.lines.iter())
            .filter_map(|line| line.source.strip_prefix(name)?.strip_prefix(':'));
        match (macros.next()?, macros.next()) {
            ("", None) => Some("(constant)".into()),
            (only, None) => Some(format!("{only} = {value}")),
            _ => None,
        }
    }

    /// The columns that it reads, each as often as it does.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.lines
            .iter()
            .flat_map(|line| &line.macros)
            .map(|(_, found)| found.column)
    }
}

impl<Cell: AsRef<str>> TokenFeatures<Vec<Vec<Cell>>> for Template {
    fn describe<'a>(
        &self,
        x: &'a Vec<Vec<Cell>>,
        space: &'a mut Attributes,
    ) -> Result<&'a Attributes, String> {
        if let Some(last) = self.columns().max()
            && let Some(position) = x.iter().position(|cells| cells.len() <= last)
        {
            return Err(format!(
                "the template reads column {last} (counted from 0), which token {position} lacks"
            ));
        }
        let mut name = String::new();
        for position in 0..x.len() as i64 {
            for line in &self.lines {
                name.clear();
                for (text, Macro { view, row, column }) in &line.macros {
                    name.push_str(text);
                    match position + i64::from(*row) {
                        before @ ..0 => name += &format!("_B{before}"),
                        after if after >= x.len() as i64 => {
                            name += &format!("_B+{}", after + 1 - x.len() as i64)
                        }
                        within => view.write(x[within as usize][*column].as_ref(), &mut name),
                    }
                }
                name.push_str(&line.tail);
                space.flag(&name);
            }
            space.end_token();
        }
        Ok(space)
    }

    fn has_transitions(&self) -> bool {
        self.has_transitions
    }
}

impl View {
    fn parse(name: &str) -> Option<Self> {
        let length = |stem| {
            name.strip_prefix(stem)?
                .parse()
                .ok()
                .filter(|&length| length > 0)
        };
        match name {
            "x" => Some(Self::Whole),
            "lower" => Some(Self::Lower),
            "shape" => Some(Self::Shape),
            _ => length("prefix")
                .map(Self::Prefix)
                .or(length("suffix").map(Self::Suffix)),
        }
    }

    fn write(self, cell: &str, name: &mut String) {
        let starts = || cell.char_indices().map(|(start, _)| start);
        match self {
            Self::Whole => name.push_str(cell),
            Self::Lower if cell.is_ascii() => name.extend(
                cell.bytes()
                    .map(|byte| char::from(byte.to_ascii_lowercase())),
            ),
            Self::Lower => name.push_str(&cell.to_lowercase()),
            Self::Prefix(length) => {
                name.push_str(&cell[..starts().nth(length).unwrap_or(cell.len())])
            }
            Self::Suffix(length) => {
                name.push_str(&cell[starts().nth_back(length - 1).unwrap_or(0)..])
            }
            Self::Shape => {
                let mut last = None;
                name.extend(
                    cell.chars()
                        .map(shape)
                        .filter(|&shape| last.replace(shape) != Some(shape)),
                );
            }
        }
    }
}

fn shape(character: char) -> char {
    match character {
        upper if upper.is_uppercase() => 'A',
        letter if letter.is_alphabetic() => 'a',
        digit if digit.is_numeric() => '0',
        other => other,
    }
}

impl Macro {
    /// The macro that `text` starts with, just after its `%`, and the text after it.
    fn parse(text: &str) -> Option<(Self, &str)> {
        let (view, text) = text.split_once('[')?;
        let (place, rest) = text.split_once(']')?;
        let (row, column) = place.split_once(',')?;
        Some((
            Self {
                view: View::parse(view)?,
                row: row.trim().parse().ok()?,
                column: column.trim().parse().ok()?,
            },
            rest,
        ))
    }
}

impl Line {
    fn parse(source: &str) -> Result<Self, String> {
        let (mut macros, mut rest) = (Vec::new(), source);
        while let Some((text, after)) = rest.split_once('%') {
            let found;
            (found, rest) = Macro::parse(after).ok_or("a macro is written %x[row,column], or with lower, shape, prefixN or suffixN in place of x")?;
            macros.push((text.to_owned(), found));
        }
        Ok(Self {
            source: source.into(),
            macros,
            tail: rest.into(),
        })
    }
}

impl FromStr for Template {
    type Err = TemplateError;

    fn from_str(text: &str) -> Result<Self, TemplateError> {
        let mut template = Self {
            lines: Vec::new(),
            has_transitions: false,
        };
        for (line, source) in (1..).zip(text.lines().map(str::trim)) {
            let fault = |problem: String| TemplateError { line, problem };
            match source.chars().next() {
                None | Some('#') => {}
                Some('U') => template.lines.push(Line::parse(source).map_err(fault)?),
                Some('B') if !source.contains('%') => template.has_transitions = true,
                Some('B') => return Err(fault("transitions cannot depend on the tokens; write B alone, and these macros in a line that starts with U".into())),
                Some(_) => return Err(fault("a line must start with U, B or #".into())),
            }
        }
        if template.lines.is_empty() {
            let problem =
                "the template ends without a line that starts with U, such as U00:%x[0,0]".into();
            return Err(TemplateError {
                line: text.lines().count().max(1),
                problem,
            });
        }
        Ok(template)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines
            .iter()
            .try_for_each(|line| writeln!(formatter, "{}", line.source))?;
        formatter.write_str(if self.has_transitions { "B\n" } else { "" })
    }
}

impl TryFrom<String> for Template {
    type Error = TemplateError;

    fn try_from(text: String) -> Result<Self, TemplateError> {
        text.parse()
    }
}

impl From<Template> for String {
    fn from(template: Template) -> Self {
        template.to_string()
    }
}
