//! Tokens described by named or numbered attributes.

use std::{
    fmt::{self, Write},
    ops::Range,
};

/// Something that can be true of a token, or of a whole sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Attribute<'a> {
    /// A text, such as `word=the`.
    Name(&'a str),
    /// A number, such as that of a pixel.
    Number(u32),
}

impl fmt::Display for Attribute<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

/// The weighted attributes of each token of a sequence. The weights of an attribute that a token
/// has twice add up.
///
/// ```
/// use wideberth_estimator::{Attribute, Attributes};
///
/// let mut attributes = Attributes::default();
/// attributes.add("word", "the");
/// attributes.number(7, 0.5);
/// attributes.end_token();
/// let found: Vec<_> = attributes.token(0).collect();
/// assert_eq!(found, [(Attribute::Name("word=the"), 1.0), (Attribute::Number(7), 0.5)]);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Attributes {
    /// All names, one after another.
    text: String,
    entries: Vec<(Key, f64)>,
    /// Where each token ends in `text` and in `entries`.
    ends: Vec<(usize, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Key {
    Name { length: u32 },
    Number(u32),
}

impl Attributes {
    /// Adds the attribute `name=value`, with weight 1.
    pub fn add(&mut self, name: &str, value: impl fmt::Display) {
        let start = self.text.len();
        self.text.push_str(name);
        self.text.push('=');
        write!(self.text, "{value}").expect("a value that can be displayed");
        self.end_name(start, 1.0);
    }

    /// Adds the attribute `name`, with weight 1.
    #[inline]
    pub fn flag(&mut self, name: &str) {
        self.weighted(name, 1.0);
    }

    /// Adds the attribute `name`.
    #[inline]
    pub fn weighted(&mut self, name: &str, weight: f64) {
        let start = self.text.len();
        self.text.push_str(name);
        self.end_name(start, weight);
    }

    /// Adds the attribute numbered `number`.
    #[inline]
    pub fn number(&mut self, number: u32, weight: f64) {
        self.entries.push((Key::Number(number), weight));
    }

    #[inline]
    fn end_name(&mut self, start: usize, weight: f64) {
        let length = u32::try_from(self.text.len() - start).expect("a name shorter than 4 GiB");
        self.entries.push((Key::Name { length }, weight));
    }

    /// Makes a token of the attributes added since the last one. An estimator does this itself
    /// after each call of a feature function.
    #[inline]
    pub fn end_token(&mut self) {
        self.ends.push((self.text.len(), self.entries.len()));
    }

    /// Removes everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.text.clear();
        self.entries.clear();
        self.ends.clear();
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The attributes of the token at `position`, with their weights.
    ///
    /// # Panics
    /// If `position` is out of range.
    #[inline]
    pub fn token(&self, position: usize) -> impl ExactSizeIterator<Item = (Attribute<'_>, f64)> {
        let Range { start, end } = match position {
            0 => (0, 0)..self.ends[0],
            _ => self.ends[position - 1]..self.ends[position],
        };
        let mut text = &self.text[start.0..end.0];
        self.entries[start.1..end.1]
            .iter()
            .map(move |&(key, weight)| match key {
                Key::Number(number) => (Attribute::Number(number), weight),
                Key::Name { length } => {
                    let name;
                    (name, text) = text.split_at(length as usize);
                    (Attribute::Name(name), weight)
                }
            })
    }
}
