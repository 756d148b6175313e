//! A tree's tests in the names and units of the user's file.

use wideberth::{
    Model,
    estimator::Kind,
    pipeline::Affine,
    tree::{Tree, Wording, comparisons},
};

use crate::printf::general;

/// The most columns whose scaling is undone.
const MAX_COLUMNS: usize = 1 << 24;

pub struct OwnUnits<'a> {
    model: &'a Model,
    names: Vec<String>,
    /// How each column follows from the file's, unless a step mixes columns.
    maps: Option<Vec<Affine>>,
}

impl<'a> OwnUnits<'a> {
    pub fn new<V>(model: &'a Model, tree: &Tree<V>) -> Self {
        let steps = &model.preprocessing;
        let ends = tree
            .nodes()
            .iter()
            .filter_map(|node| Some(node.split?.column + 1));
        let maps = match ends.max().unwrap_or(0) {
            _ if steps.0.is_empty() => Some(Vec::new()),
            columns @ ..=MAX_COLUMNS => steps.affine_maps(columns),
            _ => None,
        };
        Self {
            model,
            names: steps.feature_names().unwrap_or_default(),
            maps,
        }
    }

    /// The conditions for 0 and 1, if `name` is that of a category's indicator.
    fn memberships(&self, name: &str) -> Option<[String; 2]> {
        let schema = self.model.preprocessing.schema()?;
        if schema.names(Kind::Number).any(|number| number == name) {
            return None;
        }
        schema.names(Kind::Category).find_map(|column| {
            let level = match name.strip_prefix(column)? {
                " is missing" => "missing",
                rest => rest.strip_prefix('=')?,
            };
            Some(["is not", "is"].map(|verb| format!("{column} {verb} {level}")))
        })
    }
}

impl Wording for OwnUnits<'_> {
    fn conditions(&self, column: usize, threshold: f64) -> [String; 2] {
        let name = (self.names.get(column).cloned()).unwrap_or_else(|| format!("x[{column}]"));
        let name = name.replace(['\n', '\r'], " ");
        let Some(maps) = &self.maps else {
            return comparisons(&format!("transformed {name}"), threshold);
        };
        let Affine { factor, offset } = maps.get(column).copied().unwrap_or(Affine::IDENTITY);
        let mut own = (threshold - offset) / factor;
        if (factor, offset) != (1.0, 0.0) {
            // Undoing the scaling leaves noise, which is tiny beside the column's spread.
            let plain = general(own, 12).parse().unwrap_or(own);
            own = if ((plain - own) * factor).abs() < 1e-12 {
                plain
            } else {
                own
            };
        }
        (self.memberships(&name)).unwrap_or_else(|| comparisons(&name, own))
    }
}
