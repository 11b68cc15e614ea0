//! Other programs' filters, for `--format`. They hash values their own way, so they take no hashes.

use super::insert::{Pass, count};
use crate::args::{Build, Format, KeyInput};
use crate::fullness::{Overfull, RATE_LIMIT};
use crate::input::{Batch, Input, Wanted};
use anyhow::{Result, bail};
use bloomline::compat::spark;
use bloomline::compat::{AnyForeign, ForeignFormat, ForeignKeyType, ForeignKeys, ForeignShape};
use bloomline::{KeyType, bitmap, parse};
use std::path::Path;

const DEFAULT_RATE: f64 = 0.01;

/// These formats store nothing about their keys, so the options say it all.
#[derive(Clone, Copy)]
pub struct Foreign {
    format: ForeignFormat,
    key_type: ForeignKeyType,
    pub wanted: Wanted,
}

impl Foreign {
    pub fn new(format: Format, args: &KeyInput) -> Result<Self> {
        if args.ignore_case || args.trim {
            bail!(
                "this format cannot store --ignore-case or --trim, so its other readers would \
                 miss keys: clean up the keys first"
            );
        }
        let key_type = match (format, args.key_type.unwrap_or(KeyType::Text)) {
            (_, KeyType::Text | KeyType::Hex) => ForeignKeyType::Bytes,
            (Format::Bip37, _) => {
                bail!("a BIP37 filter holds bytes: use --type hex or --type text")
            }
            (_, KeyType::Int32) => ForeignKeyType::Int32,
            (_, KeyType::Int64) => ForeignKeyType::Int64,
            (_, other) => bail!(
                "this format has no {other} keys, so its other readers would miss them: give the \
                 keys as that program has them, with --type text, int32, int64 or hex"
            ),
        };
        let format = match format {
            Format::Guava => ForeignFormat::Guava,
            Format::Spark => ForeignFormat::Spark,
            Format::Parquet => ForeignFormat::Parquet,
            Format::Bip37 => ForeignFormat::Bip37,
        };
        Ok(Self {
            format,
            key_type,
            wanted: Wanted { key_type: args.key_type, ..Wanted::default() },
        })
    }

    pub fn load(self, path: &Path) -> bloomline::Result<AnyForeign> {
        AnyForeign::load(self.format, self.key_type, path)
    }

    pub fn build(self, args: &Build, mut input: Input) -> Result<(AnyForeign, Pass)> {
        // A bad option is reported before a long count.
        self.shape(args, 1)?;
        let read = |batch: &mut Batch, values: &mut Values| self.read(batch, values);
        let counted = match args.size.capacity {
            Some(_) => None,
            None => Some(count(&mut input, read, |values| values.texts.len())?),
        };
        let capacity = args.size.capacity.or(counted).unwrap_or_default().max(1);
        let mut filter = AnyForeign::with_shape(self.shape(args, capacity)?, self.key_type)?;
        let pass = Pass::over(&input, "inserting", read, |values| {
            values.with_keys(self.key_type, |keys| filter.insert_batch(keys))?;
            Ok(values.texts.len())
        })?;
        counted.map_or(Ok(()), |counted| pass.check_unchanged(&input, counted))?;

        let target = args.size.rate.unwrap_or(DEFAULT_RATE);
        if pass.keys > capacity && !args.overfill && filter.current_rate() > RATE_LIMIT * target {
            let (rate, keys) = (filter.current_rate(), filter.estimated_keys());
            Overfull { rate, target, keys, capacity }.refuse("Raise --capacity or leave it out")?;
        }
        Ok((filter, pass))
    }

    /// Refuses options that this format has no place for.
    fn shape(self, args: &Build, capacity: usize) -> Result<ForeignShape> {
        if args.spark_v1 && self.format != ForeignFormat::Spark {
            bail!("--spark-v1 goes with --format spark");
        }
        if args.bip37_flags.is_some() && self.format != ForeignFormat::Bip37 {
            bail!("--bip37-flags goes with --format bip37");
        }
        let Ok(seed) = u32::try_from(args.seed.unwrap_or(0)) else {
            bail!("this format's seed has 32 bits");
        };
        let rate = args.size.rate.unwrap_or(DEFAULT_RATE);
        let mut shape = ForeignShape::new(self.format, capacity, rate)?;
        match &mut shape {
            ForeignShape::Spark(shape) => {
                shape.version = if args.spark_v1 { spark::Version::V1 } else { spark::Version::V2 };
                shape.seed = seed.cast_signed();
            }
            ForeignShape::Bip37(shape) => {
                (shape.tweak, shape.flags) = (seed, args.bip37_flags.unwrap_or(0));
            }
            _ if args.seed.is_some() => bail!("this format has no seed"),
            _ => {}
        }
        Ok(shape)
    }

    /// Marks the texts whose keys may be present, in a bitmap that is clear.
    pub fn probe(
        self,
        filter: &AnyForeign,
        batch: &mut Batch,
        values: &mut Values,
        found: &mut [u64],
    ) -> Result<()> {
        if !self.wanted.is_typed() {
            filter.contains_batch_into(ForeignKeys::Bytes(batch.texts), found)?;
            return Ok(());
        }
        self.read(batch, values);
        let mut hits = vec![0; bitmap::words(values.texts.len())];
        values.with_keys(self.key_type, |keys| filter.contains_batch_into(keys, &mut hits))?;
        bitmap::ones(&hits).for_each(|value| bitmap::set(found, values.texts[value]));
        Ok(())
    }

    /// Overwrites `values`, up to the first fault that is not skipped.
    fn read(self, batch: &mut Batch, values: &mut Values) {
        values.clear();
        let key_type = self.wanted.key_type.unwrap_or(KeyType::Text);
        for (index, text) in batch.texts.iter().enumerate() {
            let read = match key_type {
                KeyType::Int32 => parse::int32(text).map(|value| values.int32.push(value)),
                KeyType::Int64 => parse::int64(text).map(|value| values.int64.push(value)),
                KeyType::Hex => parse::hex(text, |bytes| values.push_bytes(bytes)),
                _ => {
                    values.push_bytes(text);
                    Some(())
                }
            };
            if read.is_some() {
                values.texts.push(index);
            } else if batch.reject(index, parse::unreadable(key_type, text).to_string()).is_break()
            {
                break;
            }
        }
    }
}

/// The keys of a batch. Only the lists of their type are used.
#[derive(Default)]
pub struct Values {
    /// The index of each one's text.
    texts: Vec<usize>,
    int32: Vec<i32>,
    int64: Vec<i64>,
    bytes: Vec<u8>,
    spans: Vec<std::ops::Range<usize>>,
}

impl Values {
    fn clear(&mut self) {
        self.texts.clear();
        self.int32.clear();
        self.int64.clear();
        self.bytes.clear();
        self.spans.clear();
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        self.spans.push(self.bytes.len()..self.bytes.len() + bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    fn with_keys<T>(&self, key_type: ForeignKeyType, then: impl FnOnce(ForeignKeys) -> T) -> T {
        let bytes: Vec<_> = self.spans.iter().map(|span| &self.bytes[span.clone()]).collect();
        then(match key_type {
            ForeignKeyType::Int32 => ForeignKeys::Int32(&self.int32),
            ForeignKeyType::Int64 => ForeignKeys::Int64(&self.int64),
            _ => ForeignKeys::Bytes(&bytes),
        })
    }
}
