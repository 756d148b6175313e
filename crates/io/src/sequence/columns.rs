//! The formats whose lines are columns of text: CoNLL and CoNLL-U.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Line;
use crate::{Format, error::quoted};

const CONLLU_COLUMNS: usize = 10;
const CONLLU_FORM: usize = 1;
const CONLLU_UPOS: usize = 3;
/// FEATS, DEPS and MISC, where `_` means "none" and not "unknown".
const CONLLU_LISTS: [usize; 3] = [5, 8, 9];

/// The columns of a CoNLL or CoNLL-U file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnLayout {
    /// Their number, the label's included.
    pub columns: usize,
    /// The label's, counted from 0.
    pub target: usize,
}

impl ColumnLayout {
    /// The columns that text still has before it is annotated, the word's first: the form in
    /// CoNLL-U, and otherwise all but the label's.
    pub fn inputs(self, format: Format) -> impl Iterator<Item = usize> {
        let columns = match format {
            Format::Conllu => CONLLU_FORM..CONLLU_FORM + 1,
            _ => 0..self.columns,
        };
        columns.filter(move |&column| column != self.target)
    }
}

pub(super) struct Columns {
    pub layout: ColumnLayout,
    pub tokens: Vec<Vec<String>>,
    is_conllu: bool,
    /// Whether single tabs separate the cells, which may then be empty or hold spaces.
    is_tabbed: bool,
    /// The number of columns in this file, which may lack the label's.
    width: usize,
    labelled: bool,
}

impl Columns {
    /// The parser of a file that begins with `start`.
    pub fn new(
        format: Format,
        start: &[u8],
        target: Option<usize>,
        expected: Option<ColumnLayout>,
        labelled: bool,
    ) -> Result<Self, String> {
        let is_conllu = format == Format::Conllu;
        let (width, is_tabbed) = if is_conllu {
            (CONLLU_COLUMNS, true)
        } else {
            usual_shape(start)
        };
        // A file without tokens gets its own message later.
        let width = Some(width)
            .filter(|&width| width > 0)
            .or(expected.map(|layout| layout.columns))
            .unwrap_or(target.unwrap_or(0).max(2));
        let usual_target = if is_conllu {
            CONLLU_UPOS
        } else {
            width.saturating_sub(1)
        };
        let target = target.map_or(usual_target, |column| column.wrapping_sub(1));
        let layout = expected.unwrap_or(ColumnLayout {
            columns: width,
            target,
        });
        let ColumnLayout { columns, target } = layout;
        let lacks_label = columns.checked_sub(1) == Some(width) && !is_conllu;
        if columns < 2 {
            Err("there is one column, but a token and its label need two, separated by spaces or tabs".into())
        } else if target >= columns {
            Err(format!(
                "the target must be a column number from 1 to {columns}"
            ))
        } else if lacks_label && labelled {
            Err(format!(
                "there are {width} columns, but the training file had {columns}; the labels are missing"
            ))
        } else if width != columns && !lacks_label {
            Err(format!(
                "there are {width} columns, but the training file had {columns}, its label included"
            ))
        } else {
            Ok(Self {
                layout,
                tokens: Vec::new(),
                is_conllu,
                is_tabbed,
                width,
                labelled,
            })
        }
    }

    fn cells<'t>(&self, line: &'t str) -> Vec<&'t str> {
        let words = || line.split_ascii_whitespace().collect();
        if !self.is_tabbed {
            return words();
        }
        let mut cells = Vec::from_iter(line.split('\t').map(str::trim_ascii));
        while cells.len() > self.width && cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // CoNLL allows any blanks on any line, but beside a tab a space belongs to its cell.
        let has_phrase = || line.contains('\t') && cells.iter().any(|cell| cell.contains(' '));
        if cells.len() == self.width || self.is_conllu || has_phrase() {
            cells
        } else {
            words()
        }
    }

    pub fn parse<'t>(&mut self, line: &'t str) -> Result<Line<'t>, String> {
        if line.trim_ascii().is_empty() {
            return Ok(Line::Break);
        } else if self.is_conllu && line.trim_ascii().starts_with('#') {
            return Ok(Line::Nothing);
        }
        let mut cells = self.cells(line);
        if cells.len() != self.width {
            let rule = if self.is_tabbed {
                "separated by tabs"
            } else {
                "like the other lines"
            };
            return Err(format!(
                "{} has {} columns, but must have {}, {rule}",
                quoted(line.trim_ascii()),
                cells.len(),
                self.width
            ));
        }
        if self.is_conllu && !is_word(cells[0])? {
            return Ok(Line::Nothing);
        }
        let target = self.layout.target;
        if self.width < self.layout.columns {
            cells.insert(target, "");
        }
        let label = std::mem::take(&mut cells[target]);
        let is_unknown = self.is_conllu && label == "_" && !CONLLU_LISTS.contains(&target);
        if self.labelled && (label.is_empty() || is_unknown) {
            return Err(format!(
                "column {} has no label; fill it in, or name another column with --target",
                target + 1
            ));
        }
        self.tokens
            .push(cells.into_iter().map(String::from).collect());
        Ok(Line::Token(label.into()))
    }
}

/// The commonest number of columns, so that a ragged line is blamed even if it comes first, and
/// whether single tabs split the lines as well as runs of blanks do.
fn usual_shape(text: &[u8]) -> (usize, bool) {
    let text = String::from_utf8_lossy(text);
    let lines = text
        .lines()
        .map(str::trim_ascii_end)
        .filter(|line| !line.is_empty());
    let by_blanks = usual_count(
        lines
            .clone()
            .map(|line| line.split_ascii_whitespace().count()),
    );
    let by_tabs = usual_count(lines.map(|line| line.split('\t').count()));
    let is_tabbed = by_tabs.0 > 1 && (by_tabs == by_blanks || by_tabs.1 > by_blanks.1);
    (if is_tabbed { by_tabs.0 } else { by_blanks.0 }, is_tabbed)
}

/// The commonest of `counts`, and how often it occurs.
pub(super) fn usual_count(counts: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut tally = BTreeMap::<usize, usize>::new();
    counts.for_each(|count| *tally.entry(count).or_default() += 1);
    tally
        .into_iter()
        .max_by_key(|&(_, times)| times)
        .unwrap_or_default()
}

/// Whether a CoNLL-U id is a word's, and not a range such as `3-4` or an empty node such as `3.1`.
fn is_word(id: &str) -> Result<bool, String> {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    match id.split_once(['-', '.']) {
        None if is_number(id) => Ok(true),
        Some((first, second)) if is_number(first) && is_number(second) => Ok(false),
        _ => Err(format!(
            "the id {} is not a number, a range or a decimal",
            quoted(id)
        )),
    }
}

pub(super) fn resembles_conllu(line: &str) -> bool {
    let mut cells = line.trim_ascii().split('\t');
    cells.next().is_some_and(|id| is_word(id).is_ok()) && cells.count() == CONLLU_COLUMNS - 1
}
