//! The formats whose lines hold a label and then attributes: CRFsuite's and SVM-hmm's.

use std::borrow::Cow;

use foldhash::HashSet;
use wideberth_estimator::Attributes;

use super::Line;
use crate::{Shortest, error::quoted, libsvm::parse_sample, number::finite_number};

/// `label⇥name⇥name:weight…`, where `\:` and `\\` stand for a colon and a backslash.
pub(super) fn parse_crfsuite<'t>(
    line: &'t str,
    tokens: &mut Attributes,
) -> Result<Line<'t>, String> {
    if line.trim_ascii().is_empty() && !line.contains('\t') {
        return Ok(Line::Break);
    }
    // Spaces belong to a name. At the end of a line they are stray, unless they are a whole value.
    let line = Some(line.trim_ascii_end())
        .filter(|rest| !rest.ends_with('='))
        .unwrap_or(line);
    let mut fields = line.split('\t');
    let label = fields.next().unwrap_or_default().trim_ascii();
    if let Some(weight) = label.strip_prefix("@weight:") {
        let problem = "a sequence cannot have a weight of its own; delete the @weight lines, and \
                       repeat the sequences that should count more";
        return (finite_number(weight) == Some(1.0))
            .then_some(Line::Nothing)
            .ok_or(problem.into());
    }
    if label.is_empty() {
        return Err("the label, which comes before the first tab, is empty; a line between sequences has no tab".into());
    } else if label.contains(' ') && !line.trim_ascii().contains('\t') {
        return Err("the label and the attributes must be separated by tabs, not spaces".into());
    }
    let is_plain = memchr::memchr2(b':', b'\\', line.as_bytes()).is_none();
    for field in fields.filter(|field| !field.trim_ascii().is_empty()) {
        let (name, weight) = if is_plain {
            (field.into(), "")
        } else {
            unescape(field)
        };
        let weight = if weight.is_empty() {
            Some(1.0)
        } else {
            finite_number(weight.trim_ascii())
        };
        let fault = || {
            format!(
                "the weight in {} is not a finite number; write a colon in a name as \\:",
                quoted(field)
            )
        };
        tokens.weighted(&name, weight.ok_or_else(fault)?);
    }
    tokens.end_token();
    // A label has no weight, so a colon in it needs no escape.
    Ok(Line::Token(match unescape(label) {
        (name, "") if !label.ends_with(':') || label.ends_with("\\:") => name,
        _ => label.into(),
    }))
}

/// The text before the first colon that is not escaped, and the text after it.
fn unescape(field: &str) -> (Cow<'_, str>, &str) {
    if !field.contains('\\') {
        let (name, weight) = field.split_once(':').unwrap_or((field, ""));
        return (name.into(), weight);
    }
    let (mut name, mut rest) = (String::new(), field.chars());
    while let Some(character) = rest.next().filter(|&character| character != ':') {
        let is_escape = character == '\\' && rest.as_str().starts_with([':', '\\']);
        name.extend(if is_escape {
            rest.next()
        } else {
            Some(character)
        });
    }
    (name.into(), rest.as_str())
}

/// The `qid:` of the current sequence, and those of all so far.
#[derive(Default)]
pub(super) struct Queries {
    current: Option<u64>,
    seen: HashSet<u64>,
}

/// `tag qid:N index:value … # comment`. A sequence is a run of lines with one `qid:`.
pub(super) fn parse_svmhmm<'t>(
    line: &'t str,
    tokens: &mut Attributes,
    queries: &mut Queries,
) -> Result<Line<'t>, String> {
    let mut entries = Vec::new();
    let Some((tag, query)) =
        parse_sample(line.as_bytes(), |index, value| entries.push((index, value)))?
    else {
        return Ok(Line::Nothing);
    };
    let query = query.ok_or("qid:N, the number of the sequence, must follow the tag")?;
    if tag.fract() != 0.0 {
        return Err(format!("the tag {} is not a whole number", Shortest(tag)));
    }
    if queries.current.replace(query) != Some(query) {
        if !queries.seen.insert(query) {
            return Err(format!(
                "qid:{query} comes back after another; keep a sequence's lines together, and give each sequence its own number"
            ));
        } else if !tokens.is_empty() {
            return Ok(Line::Break);
        }
    }
    entries
        .into_iter()
        .for_each(|(index, value)| tokens.number(index, value));
    tokens.end_token();
    Ok(Line::Token(Shortest(tag + 0.0).to_string().into()))
}
