use serde::{Serialize, de::DeserializeOwned};

/// A format in which models are saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// JSON, which has no NaN or infinity.
    Json,
    /// MessagePack with named fields.
    MessagePack,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 2] = [Self::Json, Self::MessagePack];

    /// Saves `value` and loads it again, as the same type or another.
    ///
    /// # Panics
    /// If either step fails.
    pub fn reload<T: DeserializeOwned>(self, value: &impl Serialize) -> T {
        match self {
            Self::Json => {
                let bytes = serde_json::to_vec(value).expect("saving as JSON");
                serde_json::from_slice(&bytes).expect("loading JSON")
            }
            Self::MessagePack => {
                let bytes = rmp_serde::to_vec_named(value).expect("saving as MessagePack");
                rmp_serde::from_slice(&bytes).expect("loading MessagePack")
            }
        }
    }
}
