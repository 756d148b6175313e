//! The names of columns: looking them up, and what they say about their contents.

use foldhash::HashMap;

use super::cells::normalized;
use crate::error::quoted;

/// Finds columns by name.
pub(super) struct Names<'a> {
    names: &'a [String],
    by_key: HashMap<String, Vec<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut by_key = HashMap::<_, Vec<_>>::default();
        for (column, name) in names.iter().enumerate() {
            by_key.entry(key(name)).or_default().push(column);
        }
        Self { names, by_key }
    }

    /// The columns called `name` or, failing that, called so in another case or spacing.
    pub fn find_all(&self, name: &str) -> Result<Vec<usize>, String> {
        let similar = self
            .by_key
            .get(&key(name))
            .ok_or_else(|| self.absent(name))?;
        let mut exact = similar.clone();
        exact.retain(|&column| self.names[column] == name);
        Ok(if exact.is_empty() {
            similar.clone()
        } else {
            exact
        })
    }

    /// The one column that [`Names::find_all`] finds.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        match self.find_all(name)?[..] {
            [first, second, ..] => Err(format!(
                "columns {} and {} are both named {}; rename one",
                first + 1,
                second + 1,
                quoted(name)
            )),
            [column] => Ok(column),
            [] => Err(self.absent(name)),
        }
    }

    /// The message for a column that is not there.
    fn absent(&self, name: &str) -> String {
        const SHOWN: usize = 20;
        let mut list: Vec<_> = self.names.iter().take(SHOWN).map(quoted).collect();
        if self.names.len() > SHOWN {
            list.push(format!("and {} more", self.names.len() - SHOWN));
        }
        let (name, list) = (quoted(name), list.join(", "));
        format!("the column {name} is missing; the columns are {list}")
    }
}

fn key(name: &str) -> String {
    let is_spacing = |c: &char| c.is_whitespace() || matches!(c, '_' | '#');
    normalized(name.into())
        .chars()
        .filter(|c| !is_spacing(c))
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether `name` is that of an identifier, such as `id`, `user_id`, `PassengerId` or `index`.
pub(super) fn is_id(name: &str) -> bool {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for c in name.chars() {
        if after_lowercase && c.is_uppercase() {
            spaced.push(' ');
        }
        after_lowercase = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let mut words = spaced.split(|c: char| !c.is_alphanumeric());
    words.any(|word| matches!(word, "id" | "uid" | "uuid" | "identifier"))
        || matches!(
            &*key(name),
            "" | "index" | "row" | "rownames" | "rownumber" | "no." | "unnamed:0"
        )
}

/// Whether `name` may be that of an identifier, as `userid` is and `acid` is not.
pub(super) fn ends_like_id(name: &str) -> bool {
    key(name).ends_with("id")
}
