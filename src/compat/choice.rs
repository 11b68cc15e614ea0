//! The choices that an `AnyForeign` is made from.

use super::{bip37, guava, parquet, spark};
use crate::error::{Error, Result};
use alloc::vec::Vec;
use core::fmt;

/// The format of an [`AnyForeign`](super::AnyForeign).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignFormat {
    /// As [`GuavaFilter`](super::GuavaFilter).
    Guava,
    /// As [`SparkFilter`](super::SparkFilter).
    Spark,
    /// As [`SparkJoinFilter`](super::SparkJoinFilter).
    SparkJoin,
    /// As [`ParquetFilter`](super::ParquetFilter).
    Parquet,
    /// As [`Bip37Filter`](super::Bip37Filter).
    Bip37,
}

impl ForeignFormat {
    /// The key types that this format has.
    pub fn key_types(self) -> &'static [ForeignKeyType] {
        use ForeignKeyType::*;
        match self {
            Self::Guava | Self::Spark => &[Int32, Int64, Text, Bytes],
            Self::SparkJoin | Self::Parquet => &[Int32, Int64, Float32, Float64, Text, Bytes],
            Self::Bip37 => &[Text, Bytes],
        }
    }

    pub(super) fn check(self, key_type: ForeignKeyType) -> Result<()> {
        if self.key_types().contains(&key_type) {
            return Ok(());
        }
        let names: Vec<_> = self.key_types().iter().map(|choice| choice.name()).collect();
        Err(Error::parameter(format_args!(
            "a {self} filter has no {key_type} keys: choose one of {}",
            names.join(", ")
        )))
    }
}

impl fmt::Display for ForeignFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Guava => "Guava",
            Self::Spark => "Spark",
            Self::SparkJoin => "Spark join",
            Self::Parquet => "Parquet",
            Self::Bip37 => "BIP37",
        })
    }
}

/// The key type of an [`AnyForeign`](super::AnyForeign).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignKeyType {
    /// `i32`.
    Int32,
    /// `i64`.
    Int64,
    /// `f32`.
    Float32,
    /// `f64`.
    Float64,
    /// Text, given as its UTF-8 bytes.
    Text,
    /// Bytes.
    Bytes,
}

impl ForeignKeyType {
    /// Its name in lower case, such as `int32`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Text => "text",
            Self::Bytes => "bytes",
        }
    }

    /// Text and bytes hash alike.
    pub(super) fn hashed_as(self) -> Self {
        if self == Self::Text { Self::Bytes } else { self }
    }

    #[inline]
    pub(super) fn check(self, keys: ForeignKeys) -> Result<()> {
        match keys.type_and_len().0 {
            given if given == self.hashed_as() => Ok(()),
            given => Err(Error::key_type(format_args!(
                "the filter holds {self} keys, but these are {given}: convert them to {self}"
            ))),
        }
    }
}

impl fmt::Display for ForeignKeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A batch of keys for an [`AnyForeign`](super::AnyForeign).
#[derive(Clone, Copy, Debug)]
pub enum ForeignKeys<'a> {
    /// For [`ForeignKeyType::Int32`].
    Int32(&'a [i32]),
    /// For [`ForeignKeyType::Int64`].
    Int64(&'a [i64]),
    /// For [`ForeignKeyType::Float32`].
    Float32(&'a [f32]),
    /// For [`ForeignKeyType::Float64`].
    Float64(&'a [f64]),
    /// For [`ForeignKeyType::Text`] and [`ForeignKeyType::Bytes`].
    Bytes(&'a [&'a [u8]]),
}

impl ForeignKeys<'_> {
    /// The number of keys.
    pub fn len(self) -> usize {
        self.type_and_len().1
    }

    /// Says whether there are no keys.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn type_and_len(self) -> (ForeignKeyType, usize) {
        match self {
            Self::Int32(keys) => (ForeignKeyType::Int32, keys.len()),
            Self::Int64(keys) => (ForeignKeyType::Int64, keys.len()),
            Self::Float32(keys) => (ForeignKeyType::Float32, keys.len()),
            Self::Float64(keys) => (ForeignKeyType::Float64, keys.len()),
            Self::Bytes(keys) => (ForeignKeyType::Bytes, keys.len()),
        }
    }
}

/// The format and the parameters of an [`AnyForeign`](super::AnyForeign).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignShape {
    /// For [`ForeignFormat::Guava`].
    Guava(guava::Shape),
    /// For [`ForeignFormat::Spark`].
    Spark(spark::Shape),
    /// For [`ForeignFormat::SparkJoin`].
    SparkJoin(spark::Shape),
    /// For [`ForeignFormat::Parquet`].
    Parquet(parquet::Shape),
    /// For [`ForeignFormat::Bip37`].
    Bip37(bip37::Shape),
}

impl ForeignShape {
    /// What that format's own `Shape::new` chooses.
    ///
    /// # Errors
    /// As that call.
    pub fn new(format: ForeignFormat, capacity: usize, rate: f64) -> Result<Self> {
        Ok(match format {
            ForeignFormat::Guava => Self::Guava(guava::Shape::new(capacity, rate)?),
            ForeignFormat::Spark => Self::Spark(spark::Shape::new(capacity, rate)?),
            ForeignFormat::SparkJoin => Self::SparkJoin(spark::Shape::new(capacity, rate)?),
            ForeignFormat::Parquet => Self::Parquet(parquet::Shape::new(capacity, rate)?),
            ForeignFormat::Bip37 => Self::Bip37(bip37::Shape::new(capacity, rate)?),
        })
    }

    /// The format that it is a shape of.
    pub fn format(self) -> ForeignFormat {
        match self {
            Self::Guava(_) => ForeignFormat::Guava,
            Self::Spark(_) => ForeignFormat::Spark,
            Self::SparkJoin(_) => ForeignFormat::SparkJoin,
            Self::Parquet(_) => ForeignFormat::Parquet,
            Self::Bip37(_) => ForeignFormat::Bip37,
        }
    }
}
