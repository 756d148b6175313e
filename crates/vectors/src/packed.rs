//! Saving many numbers quickly, with `#[serde(with = "wideberth_vectors::packed")]`.
//!
//! A binary format gets one string of little-endian bytes, and a text format a list of numbers.

use std::{fmt, marker::PhantomData};

use serde::de::{self, SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Float, pages};

/// Writes `values`.
pub fn serialize<T: Float, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        return values.serialize(serializer);
    }
    let mut bytes = vec![0; size_of_val(values)];
    for (bytes, value) in bytes.chunks_exact_mut(size_of::<T>()).zip(values) {
        bytes.copy_from_slice(&value.bit_pattern().to_le_bytes()[..size_of::<T>()]);
    }
    serializer.serialize_bytes(&bytes)
}

/// Reads either form.
pub fn deserialize<'de, T: Float, D: Deserializer<'de>, Values: From<Vec<T>>>(
    deserializer: D,
) -> Result<Values, D::Error> {
    let values = deserializer.deserialize_bytes(Numbers(PhantomData))?;
    Ok(values.into())
}

/// The same for a list of lists.
pub mod each {
    use super::{Deserialize, Deserializer, Float, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(transparent, bound = "")]
    struct List<'a, T: Float>(#[serde(with = "super")] std::borrow::Cow<'a, [T]>);

    /// Writes `lists`.
    pub fn serialize<T: Float, S: Serializer>(
        lists: &[Vec<T>],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(lists.iter().map(|values| List(values.into())))
    }

    /// Reads either form.
    pub fn deserialize<'de, T: Float, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Vec<T>>, D::Error> {
        let lists = Vec::<List<'_, T>>::deserialize(deserializer)?;
        Ok(lists.into_iter().map(|list| list.0.into_owned()).collect())
    }
}

struct Numbers<T>(PhantomData<T>);

impl<'de, T: Float> Visitor<'de> for Numbers<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "numbers of {} bytes each", size_of::<T>())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<T>, E> {
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(E::invalid_length(bytes.len(), &self));
        }
        let mut values = pages::with_capacity(bytes.len() / size_of::<T>());
        values.extend(bytes.chunks_exact(size_of::<T>()).map(|bytes| {
            let mut bits = [0; 8];
            bits[..size_of::<T>()].copy_from_slice(bytes);
            T::from_bit_pattern(u64::from_le_bytes(bits))
        }));
        Ok(values)
    }
}
