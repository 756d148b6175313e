//! Numbers attributes in the order in which they are first met.

use std::hash::BuildHasher;

use foldhash::{HashMap, fast::RandomState};
use hashbrown::HashTable;
use serde::{Deserialize, Serialize, Serializer};
use wideberth_estimator::Attribute;

const SMALL: u32 = 1 << 20;
const ABSENT: u32 = u32::MAX;

/// Distinct attributes. The position of one is its *id*.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Vec<Saved<String>>")]
pub(crate) struct Vocabulary {
    keys: Vec<Key>,
    /// All names, one after another.
    text: String,
    /// A name's place is kept beside its id, which saves each look-up a cache miss.
    names: HashTable<(Span, u32)>,
    /// The id of each number below [`SMALL`], or [`ABSENT`].
    small_numbers: Vec<u32>,
    large_numbers: HashMap<u32, u32>,
    hasher: RandomState,
}

#[derive(Debug, Clone, Copy)]
enum Key {
    Name(Span),
    Number(u32),
}

#[derive(Debug, Clone, Copy)]
#[repr(Rust, packed(4))]
struct Span {
    start: usize,
    length: u32,
}

impl Span {
    #[inline]
    fn of(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start..][..self.length as usize]
    }
}

impl Vocabulary {
    pub fn with_capacity(names: usize) -> Self {
        Self {
            names: HashTable::with_capacity(names),
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The attributes in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Attribute<'_>> {
        self.keys.iter().map(|key| match *key {
            Key::Name(Span { start, length }) => {
                Attribute::Name(&self.text[start..][..length as usize])
            }
            Key::Number(number) => Attribute::Number(number),
        })
    }

    #[inline(always)]
    pub fn id(&self, attribute: Attribute) -> Option<u32> {
        match attribute {
            Attribute::Number(number @ ..SMALL) => self
                .small_numbers
                .get(number as usize)
                .copied()
                .filter(|&id| id != ABSENT),
            Attribute::Number(number) => self.large_numbers.get(&number).copied(),
            Attribute::Name(name) => {
                let name = name.as_bytes();
                let is_same = |(span, _): &(Span, u32)| span.of(&self.text) == name;
                let found = self.names.find(self.hasher.hash_one(name), is_same);
                found.map(|&(_, id)| id)
            }
        }
    }

    /// The id of `attribute`, which is added if it is new.
    #[inline(always)]
    pub fn intern(&mut self, attribute: Attribute) -> u32 {
        self.id(attribute).unwrap_or_else(|| self.push(attribute))
    }

    /// Adds an attribute that is new.
    pub fn push(&mut self, attribute: Attribute) -> u32 {
        let id = self.len() as u32;
        match attribute {
            Attribute::Number(number) => {
                self.keys.push(Key::Number(number));
                if number < SMALL {
                    let length = self.small_numbers.len().max(number as usize + 1);
                    self.small_numbers.resize(length, ABSENT);
                    self.small_numbers[number as usize] = id;
                } else {
                    self.large_numbers.insert(number, id);
                }
            }
            Attribute::Name(name) => {
                let span = Span {
                    start: self.text.len(),
                    length: name.len() as u32,
                };
                self.text.push_str(name);
                self.keys.push(Key::Name(span));
                let hash = |(span, _): &(Span, u32)| self.hasher.hash_one(span.of(&self.text));
                self.names
                    .insert_unique(hash(&(span, id)), (span, id), hash);
            }
        }
        id
    }
}

/// An attribute is saved as a plain string or number.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved<Text> {
    Name(Text),
    Number(u32),
}

impl Serialize for Vocabulary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|attribute| match attribute {
            Attribute::Name(name) => Saved::Name(name),
            Attribute::Number(number) => Saved::Number(number),
        }))
    }
}

impl TryFrom<Vec<Saved<String>>> for Vocabulary {
    type Error = String;

    fn try_from(saved: Vec<Saved<String>>) -> Result<Self, String> {
        let mut vocabulary = Self::with_capacity(saved.len());
        for (id, saved) in saved.iter().enumerate() {
            let attribute = match saved {
                Saved::Name(name) => Attribute::Name(name),
                Saved::Number(number) => Attribute::Number(*number),
            };
            if vocabulary.intern(attribute) as usize != id {
                return Err(format!(
                    "the attribute {:?} is listed twice",
                    attribute.to_string()
                ));
            }
        }
        Ok(vocabulary)
    }
}
