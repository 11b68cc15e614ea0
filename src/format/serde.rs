//! A filter serializes as its stored bytes, which are verified on the way back.

use crate::filter::Filter;
use crate::filter::traits::Native;
use crate::memory::Memory;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

impl<C: Native> Serialize for Filter<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

impl<'de, C: Native<Memory = Memory>> Deserialize<'de> for Filter<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Owned, since some formats cap the bytes that they will lend.
        let bytes: serde_bytes::ByteBuf = Deserialize::deserialize(deserializer)?;
        Self::from_bytes(&bytes).map_err(serde::de::Error::custom)
    }
}
