//! Other programs' filters, for `--format`.

use crate::args::{Build, KeyInput};
use crate::destination::{Destination, Fullness};
use crate::keys::{KeyType, Keys, Scheme, with_keys};
use anyhow::{Result, bail};
use bloomline::compat::{Bip37Filter, GuavaFilter, ParquetFilter, SparkFilter, Untyped};
use bloomline::compat::{bip37, spark};
use clap::ValueEnum;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// What Guava's BloomFilter.writeTo writes
    Guava,
    /// What Spark's df.stat.bloomFilter makes
    Spark,
    /// A Parquet split-block filter, with its header
    Parquet,
    /// The payload of Bitcoin's filterload message
    Bip37,
}

impl Format {
    /// These formats store no scheme, so the options give all of it.
    pub fn scheme(self, args: &KeyInput) -> Result<Scheme> {
        if args.ignore_case || args.trim {
            bail!(
                "this format cannot store --ignore-case or --trim, so its other readers would \
                 miss keys: clean up the keys first"
            );
        }
        if self == Self::Bip37 && matches!(args.key_type, Some(KeyType::Int32 | KeyType::Int64)) {
            bail!("a BIP37 filter holds bytes: use --type hex or --type text");
        }
        Ok(Scheme::new(args))
    }

    /// Refuses options that this format has no place for.
    pub fn check(self, args: &Build) -> Result<()> {
        if args.spark_v1 && self != Self::Spark {
            bail!("--spark-v1 goes with --format spark");
        }
        if args.bip37_flags.is_some() && self != Self::Bip37 {
            bail!("--bip37-flags goes with --format bip37");
        }
        match (self, args.seed) {
            (Self::Guava | Self::Parquet, Some(_)) => bail!("this format has no seed"),
            (_, Some(0x1_0000_0000..)) => bail!("this format's seed has 32 bits"),
            _ => Ok(()),
        }
    }
}

pub enum ForeignFilter {
    Guava(GuavaFilter<Untyped>),
    Spark(SparkFilter<Untyped>),
    Parquet(ParquetFilter<Untyped>),
    Bip37(Bip37Filter),
}

/// Evaluates `$body` with the filter, and with the keys if there are any, whatever their types.
macro_rules! with_filter {
    ($this:expr, |$filter:ident| $body:expr) => {
        match $this {
            Self::Guava($filter) => $body,
            Self::Spark($filter) => $body,
            Self::Parquet($filter) => $body,
            Self::Bip37($filter) => $body,
        }
    };
    ($this:expr, |$filter:ident, $keys:ident| $body:expr) => {
        match ($this, $keys) {
            (Self::Guava($filter), _) => with_keys!($keys, |$keys| $body),
            (Self::Spark($filter), _) => with_keys!($keys, |$keys| $body),
            (Self::Parquet($filter), _) => with_keys!($keys, |$keys| $body),
            (Self::Bip37($filter), Keys::Bytes($keys)) => $body,
            (Self::Bip37(_), _) => unreachable!("`Format::scheme` refuses numbers"),
        }
    };
}

impl ForeignFilter {
    pub fn new(format: Format, capacity: u64, rate: f64, args: &Build) -> Result<Self> {
        let seed = args.seed.unwrap_or(0).try_into()?;
        Ok(match format {
            Format::Guava => Self::Guava(GuavaFilter::new(capacity, rate)?),
            Format::Parquet => Self::Parquet(ParquetFilter::new(capacity, rate)?),
            Format::Spark => Self::Spark(SparkFilter::with_shape(spark::Shape {
                version: if args.spark_v1 { spark::Version::V1 } else { spark::Version::V2 },
                seed: u32::cast_signed(seed),
                ..spark::Shape::new(capacity, rate)?
            })?),
            Format::Bip37 => Self::Bip37(Bip37Filter::with_shape(bip37::Shape {
                tweak: seed,
                flags: args.bip37_flags.unwrap_or(0),
                ..bip37::Shape::new(capacity, rate)?
            })?),
        })
    }

    pub fn load(format: Format, path: &Path) -> Result<Self> {
        Ok(match format {
            Format::Guava => Self::Guava(GuavaFilter::load(path)?),
            Format::Spark => Self::Spark(SparkFilter::load(path)?),
            Format::Parquet => Self::Parquet(ParquetFilter::load(path)?),
            Format::Bip37 => Self::Bip37(Bip37Filter::load(path)?),
        })
    }

    pub fn insert(&mut self, keys: Keys) {
        with_filter!(self, |filter, keys| filter.insert_batch(keys));
    }

    pub fn probe(&self, keys: Keys, found: &mut [u64]) {
        with_filter!(self, |filter, keys| filter.contains_batch_into(keys, found));
    }

    pub fn fullness(&self, capacity: u64, target: f64) -> Fullness {
        with_filter!(self, |filter| Fullness {
            rate: filter.current_rate(),
            target,
            keys: filter.estimated_keys(),
            capacity,
        })
    }

    pub fn save(&self, destination: Destination) -> Result<()> {
        with_filter!(self, |filter| destination.save(filter))
    }
}
