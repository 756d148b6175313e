//! One account of a command, which prints either for people or as JSON.

use std::{
    fmt::Display,
    io::{self, Write},
    time::Duration,
};

use comfy_table::{CellAlignment, Table, presets};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value as Json;

use crate::printf::brief;

/// The most items of a list that people are shown.
const LISTED: usize = 12;
const LABEL_WIDTH: usize = 22;

#[derive(Default)]
pub struct Report(Vec<Entry>);

enum Entry {
    /// A JSON key, its value, and whether people see it too.
    Field(&'static str, Json, bool),
    /// A label and its value, for people.
    Line(&'static str, String),
    /// Lines for people.
    Text(String),
    /// A JSON key, a heading for people, and what is under them.
    Section(&'static str, String, Report),
}

impl Report {
    /// Adds a JSON key, and a line for people. `None` and NaN add neither.
    pub fn add(&mut self, key: &'static str, value: impl Into<Json>) {
        self.field(key, value.into(), true);
    }

    /// Adds a JSON key that people do not see.
    pub fn data(&mut self, key: &'static str, value: impl Into<Json>) {
        self.field(key, value.into(), false);
    }

    /// Adds a time, which people see to the millisecond.
    pub fn seconds(&mut self, key: &'static str, time: Duration) {
        self.data(key, time.as_secs_f64());
        self.line(key, format!("{:.3}", time.as_secs_f64()));
    }

    fn field(&mut self, key: &'static str, value: Json, is_shown: bool) {
        if !value.is_null() {
            self.0.push(Entry::Field(key, value, is_shown));
        }
    }

    /// Adds lines that only people see.
    pub fn text(&mut self, text: impl Display) {
        self.0.push(Entry::Text(text.to_string()));
    }

    /// Adds a labelled line that only people see.
    pub fn line(&mut self, label: &'static str, value: impl Display) {
        self.0.push(Entry::Line(label, value.to_string()));
    }

    /// Adds a paragraph that only people see.
    pub fn paragraph(&mut self, text: impl Display) {
        self.text(format_args!("\n{text}"));
    }

    /// Adds a table that only people see. All columns but the first are aligned to the right.
    pub fn table(&mut self, header: &[impl AsRef<str>], rows: Vec<Vec<String>>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table
            .set_header(header.iter().map(AsRef::as_ref))
            .add_rows(rows);
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if position > 0 { 2 } else { 0 }, 0));
            if position > 0 {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        self.paragraph(table.trim_fmt());
    }

    /// Adds a JSON object, which people see under `heading`.
    pub fn section(&mut self, key: &'static str, heading: impl Into<String>, report: Self) {
        self.0.push(Entry::Section(key, heading.into(), report));
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn to_text(&self) -> String {
        let labels = self.0.iter().map(|entry| match entry {
            Entry::Field(label, _, true) | Entry::Line(label, _) => label.len(),
            _ => 0,
        });
        let width = labels.fold(LABEL_WIDTH, usize::max);
        let labelled =
            |label: &str, value: &str| format!("{:width$} {value}\n", label.replace('_', " "));
        let mut text = String::new();
        for entry in &self.0 {
            match entry {
                Entry::Field(_, _, false) => {}
                Entry::Field(key, value, true) => text += &labelled(key, &readable(value)),
                Entry::Line(label, value) => text += &labelled(label, value),
                Entry::Text(lines) => text += &format!("{}\n", lines.trim_end()),
                Entry::Section(_, heading, report) => {
                    text += &format!("\n{heading}\n");
                    for line in report.to_text().lines() {
                        text += format!("  {line}").trim_end();
                        text.push('\n');
                    }
                }
            }
        }
        printable(&text)
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for entry in &self.0 {
            match entry {
                Entry::Field(key, value, _) => object.serialize_entry(key, value)?,
                Entry::Section(key, _, report) => object.serialize_entry(key, report)?,
                Entry::Line(..) | Entry::Text(_) => {}
            }
        }
        object.end()
    }
}

fn readable(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Bool(holds) => if *holds { "yes" } else { "no" }.into(),
        Json::Number(number) if number.is_f64() => brief(number.as_f64().unwrap_or_default()),
        Json::Array(items) if items.is_empty() => "none".into(),
        Json::Array(items) => {
            let mut listed: Vec<_> = items.iter().take(LISTED).map(readable).collect();
            listed.extend((items.len() > LISTED).then(|| format!("… ({} in all)", items.len())));
            listed.join(", ")
        }
        Json::Object(fields) => {
            let field = |(key, value)| format!("{key}={}", readable(value));
            Vec::from_iter(fields.iter().map(field)).join(", ")
        }
        other => other.to_string(),
    }
}

/// `text` without the control characters by which a label could steer a terminal or break an SVG.
pub fn printable(text: &str) -> String {
    let is_unsafe = |letter: char| {
        letter.is_control() && !matches!(letter, '\n' | '\t')
            || matches!(letter, '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unsafe, "\u{fffd}")
}

/// Writes a message to standard error.
pub fn tell(kind: &str, message: &str) {
    // There is nowhere to report that this failed.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}
