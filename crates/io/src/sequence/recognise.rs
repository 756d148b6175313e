//! Tells the formats of sequences apart by a file's first lines.

use foldhash::HashSet;

use super::columns::{resembles_conllu, usual_count};
use crate::{Format, libsvm};

/// The fewest distinct values that make a column look like words and not like labels.
const MANY_VALUES: usize = 20;

/// The format that most lines of `text` are in, or why it could be either of two.
pub(crate) fn recognise(text: &[u8]) -> Result<Format, &'static str> {
    let lossy = String::from_utf8_lossy(text);
    let lines = token_lines(&lossy);
    let has_query = |line: &str| {
        let second = line.split_ascii_whitespace().nth(1);
        second.is_some_and(|word| word.starts_with("qid:"))
    };
    if libsvm::is_recognised(text) || most(&lines, has_query) {
        Ok(Format::Svmhmm)
    } else if most(&lines, resembles_conllu) {
        Ok(Format::Conllu)
    } else if most(&lines, has_marked_attributes) {
        Ok(Format::Crfsuite)
    } else if most(&lines, |line| line.contains('\t')) {
        by_place_of_labels(&lines)
    } else {
        Ok(Format::Conll)
    }
}

/// Whether most lines of `text` are CoNLL-U's.
pub(crate) fn is_conllu(text: &[u8]) -> bool {
    most(
        &token_lines(&String::from_utf8_lossy(text)),
        resembles_conllu,
    )
}

fn token_lines(text: &str) -> Vec<&str> {
    let lines = text.lines().map(str::trim_ascii);
    Vec::from_iter(lines.filter(|line| !line.is_empty() && !line.starts_with('#')))
}

fn most(texts: &[&str], fits: impl Fn(&str) -> bool) -> bool {
    2 * texts.iter().filter(|text| fits(text)).count() > texts.len()
}

/// Whether a line has tabs, and attributes such as `word=the` or `length:3` after the first.
fn has_marked_attributes(line: &str) -> bool {
    let fields = line.split('\t').skip(1);
    let is_marked = |field: &&str| field.len() > 2 && field.contains(['=', ':']);
    let marked = fields.clone().filter(is_marked).count();
    marked > 0 && 2 * marked >= fields.count()
}

/// Plain fields between tabs suit two formats: CRFsuite has the label first, and CoNLL last.
fn by_place_of_labels(lines: &[&str]) -> Result<Format, &'static str> {
    let firsts = Vec::from_iter(lines.iter().filter_map(|line| line.split('\t').next()));
    let lasts = Vec::from_iter(lines.iter().filter_map(|line| line.rsplit('\t').next()));
    let is_span_tag =
        |field: &str| field == "O" || matches!(field.as_bytes(), [b'B' | b'I', b'-', ..]);
    let [first_values, last_values] = [&firsts, &lasts].map(|all| HashSet::from_iter(all).len());
    let (_, even_lines) = usual_count(lines.iter().map(|line| line.split('\t').count()));
    let is_ragged = 10 * even_lines < 9 * lines.len();

    if most(&lasts, is_span_tag) || firsts.starts_with(&["1", "2", "3"]) {
        Ok(Format::Conll)
    } else if most(&firsts, is_span_tag) || is_ragged && first_values < last_values {
        Ok(Format::Crfsuite)
    } else if last_values >= MANY_VALUES.max(2 * first_values) {
        Err(
            "the first column has far fewer distinct values than the last, so either may hold \
             the labels; pass --format crfsuite for the first, or --format conll for the last",
        )
    } else {
        Ok(Format::Conll)
    }
}
