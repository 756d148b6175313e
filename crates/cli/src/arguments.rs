//! Parsing the arguments, with advice that suits the usual slips.

use std::path::PathBuf;

use clap::{
    Parser,
    builder::{PathBufValueParser, TypedValueParser},
    error::{ContextKind, ContextValue, ErrorKind},
};

use crate::{Arguments, commands::with_weights_joined, families};

/// The program's arguments. It exits if they are wrong, or ask for help.
pub fn parse() -> Arguments {
    let words = with_weights_joined(std::env::args_os());
    Arguments::try_parse_from(&words).unwrap_or_else(|mut error| {
        let words = words.iter().filter_map(|word| word.to_str());
        if let Some(advice) = advice(error.kind(), words) {
            let tips = ContextValue::StyledStrs(vec![advice.into()]);
            error.insert(ContextKind::Suggested, tips);
        }
        error.exit()
    })
}

/// What `train` or `tune` could have been given in place of an unknown word.
fn advice<'a>(kind: ErrorKind, mut words: impl Iterator<Item = &'a str>) -> Option<String> {
    let command = words.find(|word| ["train", "tune"].contains(word))?;
    match (kind, words.find_map(families::find)) {
        (ErrorKind::InvalidSubcommand, _) => Some(format!(
            "an algorithm comes before the data, as in `wideberth {command} svc DATA`; they are {}",
            Vec::from_iter(families::algorithms().map(|algorithm| algorithm.name)).join(", ")
        )),
        (ErrorKind::UnknownArgument, Some(algorithm)) => Some(format!(
            "the parameters of {} come after its name, and are --{}",
            algorithm.name,
            algorithm.flag_names().join(", --")
        )),
        _ => None,
    }
}

/// Reads the value of `--test`, which other programs take as a share of the rows.
pub fn test_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let text = path.to_string_lossy();
        if text.trim_end_matches('%').parse::<f64>().is_ok() && !path.exists() {
            return Err("expected a file of test rows; without --test, rows are held out in turn");
        }
        Ok(path)
    })
}
