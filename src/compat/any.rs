//! An outside filter whose format and key type are chosen at run time.

use super::choice::{ForeignFormat, ForeignKeyType, ForeignKeys, ForeignShape};
use super::foreign::Foreign;
use super::keys::Untyped;
use super::methods::estimate_calls;
use super::spark::Join;
use super::{bip37, guava, parquet, spark};
use crate::bitmap;
use crate::calls::{backend_calls, write_calls};
use crate::error::{Result, check_same};
use crate::memory::Memory;
use crate::simd::Cpu;
use core::fmt;

/// A filter in any outside format, for programs that learn the format and the key type at run time.
/// Keys of another type are an error.
///
/// ```
/// use bloomline::compat::{AnyForeign, ForeignFormat, ForeignKeyType, ForeignKeys, GuavaFilter};
///
/// let mut filter = AnyForeign::new(ForeignFormat::Guava, ForeignKeyType::Int64, 1000, 0.01)?;
/// filter.insert_batch(ForeignKeys::Int64(&[7, 8]))?;
/// assert!(GuavaFilter::<i64>::from_bytes(&filter.to_bytes())?.contains(&7));
///
/// let mut found = [0];
/// assert_eq!(filter.contains_batch_into(ForeignKeys::Int64(&[6, 7]), &mut found)?, 1);
/// assert!(filter.contains_batch_into(ForeignKeys::Int32(&[7]), &mut found).is_err());
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct AnyForeign {
    core: AnyCore,
    key_type: ForeignKeyType,
}

#[derive(Clone, PartialEq)]
enum AnyCore {
    Guava(Foreign<guava::Shape, Memory, Untyped>),
    Spark(Foreign<spark::Shape, Memory, Untyped>),
    SparkJoin(Foreign<spark::Shape, Memory, Join<Untyped>>),
    Parquet(Foreign<parquet::Shape, Memory, Untyped>),
    Bip37(Foreign<bip37::Shape, Memory, Untyped>),
}

/// Evaluates `$body` for whichever variant of `$enum` this is. With `=> $into`, the result goes
/// into that enum's variant of the same name.
macro_rules! each {
    ($value:expr, $enum:ident $(($binding:pat))? $(=> $into:ident)?, $body:expr) => {
        each!(@arms $value, $enum, [$(($binding))?], [$($into)?], $body, Guava Spark SparkJoin Parquet Bip37)
    };
    (@arms $value:expr, $enum:ident, $binding:tt, $into:tt, $body:expr, $($format:ident)+) => {
        match $value {
            $(each!(@pattern $enum $format $binding) => each!(@result $into $format $body),)+
        }
    };
    (@pattern $enum:ident $format:ident [$($binding:tt)?]) => { $enum::$format $($binding)? };
    (@result [] $format:ident $body:expr) => { $body };
    (@result [$into:ident] $format:ident $body:expr) => { $into::$format($body) };
}

/// Evaluates `$body` with the filter and the keys at their own types, which have been checked.
macro_rules! with_keys {
    ($core:expr, $keys:expr, |$filter:ident, $slice:ident| $body:expr) => {
        with_keys!(@arms ($core, $keys), $filter, $slice, $body,
            Guava: Int32 Int64 Bytes;
            Spark: Int32 Int64 Bytes;
            SparkJoin: Int32 Int64 Float32 Float64 Bytes;
            Parquet: Int32 Int64 Float32 Float64 Bytes;
            Bip37: Bytes)
    };
    (@arms $pair:expr, $filter:ident, $slice:ident, $body:expr, $($format:ident: $($keys:ident)+);+) => {
        match $pair {
            $($((AnyCore::$format($filter), ForeignKeys::$keys($slice)) => $body,)+)+
            _ => unreachable!("a filter's key type is one of its format's"),
        }
    };
}

/// Calls `$combine` on two filters of one format and key type.
macro_rules! with_both {
    ($ours:ident, $theirs:ident, $combine:ident) => {
        with_both!($ours, $theirs, $combine, Guava Spark SparkJoin Parquet Bip37)
    };
    ($ours:ident, $theirs:ident, $combine:ident, $($format:ident)+) => {{
        check_same("format", $ours.format(), $theirs.format())?;
        check_same("key type", $ours.key_type.hashed_as(), $theirs.key_type.hashed_as())?;
        match (&mut $ours.core, &$theirs.core) {
            $((AnyCore::$format(ours), AnyCore::$format(theirs)) => ours.$combine(&theirs.view()),)+
            _ => unreachable!("the formats are the same"),
        }
    }};
}

// `#[inline]` on the calls that take keys spares other programs compiling every pair.
impl AnyForeign {
    /// An empty filter, as that format's own `new` makes it. A BIP37 tweak is 0.
    ///
    /// # Errors
    /// If the format has no such key type, or as its `new`.
    pub fn new(
        format: ForeignFormat,
        key_type: ForeignKeyType,
        capacity: usize,
        rate: f64,
    ) -> Result<Self> {
        let mut filter = Self::with_shape(ForeignShape::new(format, capacity, rate)?, key_type)?;
        each!(&mut filter.core, AnyCore(core), core.target = rate);
        Ok(filter)
    }

    /// An empty filter with exactly these parameters.
    ///
    /// # Errors
    /// If the format has no such key type, a parameter is outside its range, or the bits cannot be
    /// allocated.
    pub fn with_shape(shape: ForeignShape, key_type: ForeignKeyType) -> Result<Self> {
        shape.format().check(key_type)?;
        let core = each!(shape, ForeignShape(shape) => AnyCore, Foreign::with_shape(shape)?);
        Ok(Self { core, key_type })
    }

    /// Copies one stored filter. The bytes don't say their key type, so the caller must know it.
    ///
    /// # Errors
    /// If the format has no such key type, or the bytes are not one filter in that format.
    pub fn from_bytes(
        format: ForeignFormat,
        key_type: ForeignKeyType,
        bytes: &[u8],
    ) -> Result<Self> {
        format.check(key_type)?;
        let core = each!(format, ForeignFormat => AnyCore, Foreign::copy_from(bytes)?);
        Ok(Self { core, key_type })
    }

    /// Reads a file that holds one filter and nothing else.
    ///
    /// # Errors
    /// As [`from_bytes`](Self::from_bytes), or if reading fails. The message names the file.
    #[cfg(feature = "std")]
    pub fn load(
        format: ForeignFormat,
        key_type: ForeignKeyType,
        path: impl AsRef<std::path::Path>,
    ) -> Result<Self> {
        format.check(key_type)?;
        let core = each!(format, ForeignFormat => AnyCore, Foreign::load(path.as_ref())?);
        Ok(Self { core, key_type })
    }

    /// Reads one filter from a stream, and leaves what follows it.
    ///
    /// # Errors
    /// As [`from_bytes`](Self::from_bytes), or if reading fails.
    #[cfg(feature = "std")]
    pub fn read_from(
        format: ForeignFormat,
        key_type: ForeignKeyType,
        reader: impl std::io::Read,
    ) -> Result<Self> {
        format.check(key_type)?;
        let core = each!(format, ForeignFormat => AnyCore, Foreign::read_from(reader)?);
        Ok(Self { core, key_type })
    }

    /// Adds every key.
    ///
    /// # Errors
    /// If the keys are not of the filter's key type.
    #[inline]
    pub fn insert_batch(&mut self, keys: ForeignKeys) -> Result<()> {
        self.insert(keys, None)
    }

    /// Adds every key, marks the new ones in a [bitmap](crate::bitmap), and returns how many were
    /// new.
    ///
    /// # Errors
    /// If the keys are not of the filter's key type.
    ///
    /// # Panics
    /// If `new` has fewer than `keys.len().div_ceil(64)` words.
    #[inline]
    #[track_caller]
    pub fn insert_batch_into(&mut self, keys: ForeignKeys, new: &mut [u64]) -> Result<usize> {
        let new = bitmap::checked(new, keys.len());
        self.insert(keys, Some(new)).map(|()| bitmap::count(new))
    }

    #[inline]
    fn insert(&mut self, keys: ForeignKeys, new: Option<&mut [u64]>) -> Result<()> {
        self.key_type.check(keys)?;
        with_keys!(&mut self.core, keys, |core, keys| core.insert_batch(keys, new));
        Ok(())
    }

    /// Probes every key into a [bitmap](crate::bitmap), and returns the number of hits.
    ///
    /// # Errors
    /// If the keys are not of the filter's key type.
    ///
    /// # Panics
    /// If `found` has fewer than `keys.len().div_ceil(64)` words.
    #[inline]
    #[track_caller]
    pub fn contains_batch_into(&self, keys: ForeignKeys, found: &mut [u64]) -> Result<usize> {
        self.key_type.check(keys)?;
        let found = bitmap::checked(found, keys.len());
        Ok(with_keys!(&self.core, keys, |core, keys| core.contains_batch(keys, found)))
    }

    /// [`contains_batch_into`](Self::contains_batch_into) on rayon's current pool.
    #[cfg(feature = "rayon")]
    #[inline]
    pub fn par_contains_batch_into(&self, keys: ForeignKeys, found: &mut [u64]) -> Result<usize> {
        self.key_type.check(keys)?;
        Ok(with_keys!(&self.core, keys, |core, keys| {
            crate::calls::answers::in_parallel::<64, _, _>(keys, found, |keys, found| {
                core.contains_batch(keys, bitmap::checked(found, keys.len()))
            })
        }))
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        each!(&mut self.core, AnyCore(core), core.clear());
    }

    /// Adds every key of `other`.
    ///
    /// # Errors
    /// If the formats or the key types differ, or as that format's own `union_with`. This filter is
    /// then unchanged.
    pub fn union_with(&mut self, other: &Self) -> Result<()> {
        with_both!(self, other, union_with)
    }

    /// Keeps the bits that `other` has too, and so every key that both hold.
    ///
    /// # Errors
    /// If the formats, the key types or the shapes differ. This filter is then unchanged.
    pub fn intersect_with(&mut self, other: &Self) -> Result<()> {
        with_both!(self, other, intersect_with)
    }

    /// The filter's format.
    pub fn format(&self) -> ForeignFormat {
        self.shape().format()
    }

    /// The type of its keys.
    pub fn key_type(&self) -> ForeignKeyType {
        self.key_type
    }

    /// The filter's parameters.
    pub fn shape(&self) -> ForeignShape {
        each!(&self.core, AnyCore(core) => ForeignShape, core.shape)
    }

    /// An empty filter with the same parameters and key type, or an error if memory is short.
    pub fn empty_like(&self) -> Result<Self> {
        Ok(Self { core: each!(&self.core, AnyCore(core) => AnyCore, core.empty_like()?), ..*self })
    }

    /// `clone` that returns an error if memory is short.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { core: each!(&self.core, AnyCore(core) => AnyCore, core.try_clone()?), ..*self })
    }

    write_calls!();
    estimate_calls!();
    backend_calls!();
}

impl fmt::Debug for AnyForeign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("AnyForeign");
        fields.field("shape", &self.shape()).field("key_type", &self.key_type);
        fields.finish_non_exhaustive()
    }
}

macro_rules! forward {
    ($($call:ident -> $result:ty),+) => {$(
        fn $call(&self) -> $result {
            each!(self, Self(core), core.$call())
        }
    )+};
}

impl AnyCore {
    forward!(
        current_rate -> f64, estimated_keys -> f64, fill -> f64, count_ones -> u64, k -> u32,
        size_in_bytes -> usize, stored_len -> usize, cpu -> Cpu
    );

    fn set_cpu(&mut self, cpu: Cpu) {
        each!(self, Self(core), core.set_cpu(cpu));
    }

    fn store<E>(&self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        each!(self, Self(core), core.store(sink))
    }
}
