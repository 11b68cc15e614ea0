//! The kinds of key, as a set.

use core::fmt;
use core::ops::{BitOr, BitOrAssign};

/// A set of kinds of key. A filter records the kinds that it has been given, so that the command
/// can read a line as one of them, and SQL can refuse a column of another.
///
/// ```
/// use bloomline::{BloomFilter, Kinds};
///
/// let mut filter = BloomFilter::new(100, 0.01)?;
/// filter.insert("alice");
/// filter.insert(&42);
/// assert_eq!(filter.kinds(), Kinds::TEXT | Kinds::INTEGER);
/// assert_eq!(filter.kinds().to_string(), "text and integer");
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Kinds(pub(crate) u32);

macro_rules! kinds {
    ($($(#[$docs:meta])* $bit:literal $kind:ident $name:literal,)+) => {
        impl Kinds {
            $($(#[$docs])* pub const $kind: Self = Self(1 << $bit);)+
        }
        const NAMES: &[(Kinds, &str)] = &[$((Kinds::$kind, $name)),+];
    };
}

kinds! {
    /// Text.
    0 TEXT "text",
    /// Bytes, which may be text or a digest.
    1 BYTES "bytes",
    /// UUIDs.
    2 UUID "uuid",
    /// IP addresses.
    3 ADDRESS "ip",
    /// Booleans.
    4 BOOL "bool",
    /// Integers.
    5 INTEGER "integer",
    /// Floats of 32 bits or fewer.
    6 FLOAT32 "float32",
    /// Floats of 64 bits.
    7 FLOAT64 "float64",
    /// Decimals.
    8 DECIMAL "decimal",
    /// Instants and dates.
    9 INSTANT "instant",
    /// Lengths of time, and times of day.
    10 SPAN "span",
    /// The missing value: `None`.
    11 MISSING "missing",
    /// Tuples, structs and rows.
    12 TUPLE "tuple",
    /// Slices, vectors and arrays, other than those of bytes.
    13 SEQUENCE "sequence",
    /// Keys that came as hashes, and so may be of any kind.
    14 UNKNOWN "unknown",
}

/// A tuple's first parts each have a bit for each of [`PART_FAMILIES`], from this bit up. The last
/// stands for all later parts too.
const FIRST_PART_BIT: usize = 22;
const NOTED_PARTS: usize = 3;

/// How far up a tuple keeps the kinds of number in its parts.
const PART_NUMBERS_SHIFT: u32 = 13;
const PART_NUMBERS: Kinds = Kinds::NUMBERS.without(Kinds::BOOL);

const PART_FAMILIES: [Kinds; 3] = [Kinds::STRINGS, Kinds::NUMBERS, Kinds::INSTANT.or(Kinds::SPAN)];

impl Kinds {
    /// No kind: what an empty filter holds.
    pub const NONE: Self = Self(0);

    /// A tuple with a tuple in it.
    pub(crate) const NESTED: Self = Self(1 << 15);
    /// A tuple with a UUID or an address in it.
    pub(crate) const ID_PART: Self = Self(1 << 16);
    /// A tuple with bytes in it.
    pub(crate) const BYTES_PART: Self = Self(1 << 17);
    /// A key whose hash may depend on the filter's hash version, unseen. This bit is not stored.
    pub(crate) const HAND_WRITTEN: Self = Self(1 << 31);
    pub(crate) const ALL: Self = Self(u32::MAX);
    const STORED: Self = Self((1 << (FIRST_PART_BIT + NOTED_PARTS * PART_FAMILIES.len())) - 1);

    pub(crate) const IDS: Self = Self::UUID.or(Self::ADDRESS);
    pub(crate) const STRINGS: Self = Self::TEXT.or(Self::BYTES).or(Self::IDS);
    pub(crate) const FLOATS: Self = Self::FLOAT32.or(Self::FLOAT64);
    pub(crate) const NUMBERS: Self =
        Self::BOOL.or(Self::INTEGER).or(Self::FLOATS).or(Self::DECIMAL);

    /// The kinds of a tuple whose parts have these. A tuple of one part is that part.
    #[inline(always)]
    pub fn of_row(parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut row, mut any, mut count) = (Self::TUPLE, Self::NONE, 0);
        for part in parts {
            for (family, &members) in PART_FAMILIES.iter().enumerate() {
                if part.intersects(members) {
                    row |= Self::part_bit(count.min(NOTED_PARTS - 1), family);
                }
            }
            (any, count) = (any | part, count + 1);
        }
        let noted = |members: Self, note| if any.intersects(members) { note } else { Self::NONE };
        match count {
            1 => any,
            _ => {
                row | Self((any | any.of_parts()).and(PART_NUMBERS).0 << PART_NUMBERS_SHIFT)
                    | noted(Self::TUPLE, Self::NESTED)
                    | noted(Self::IDS | Self::ID_PART, Self::ID_PART)
                    | noted(Self::BYTES | Self::BYTES_PART, Self::BYTES_PART)
                    | noted(Self::UNKNOWN, any.and(Self::UNKNOWN | Self::HAND_WRITTEN))
            }
        }
    }

    /// The kinds of number, other than booleans, that are parts of these tuples.
    #[inline(always)]
    pub const fn of_parts(self) -> Self {
        Self(self.0 >> PART_NUMBERS_SHIFT).and(PART_NUMBERS)
    }

    #[inline(always)]
    const fn part_bit(part: usize, family: usize) -> Self {
        Self(1 << (FIRST_PART_BIT + part * PART_FAMILIES.len() + family))
    }

    /// The first part of these tuples that is of another family than it has ever been in `held`:
    /// its index, what it is here, and what it is there.
    pub(crate) fn unlike_part(self, held: Self) -> Option<(usize, &'static str, &'static str)> {
        const NAMES: [&str; 3] = ["text", "a number", "a time"];
        (0..NOTED_PARTS).find_map(|part| {
            let has = |kinds: Self, family| kinds.intersects(Self::part_bit(part, family));
            let theirs = (0..NAMES.len()).find(|&family| has(held, family))?;
            let ours = (0..NAMES.len()).find(|&family| has(self, family) && !has(held, family))?;
            Some((part, NAMES[ours], NAMES[theirs]))
        })
    }

    /// Says whether there is no kind.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Says whether every kind of `other` is here.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Says whether any kind of `other` is here.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The name of each kind.
    pub fn names(self) -> impl Iterator<Item = &'static str> + Clone {
        NAMES.iter().filter(move |(kind, _)| self.contains(*kind)).map(|(_, name)| *name)
    }

    /// The set as the format stores it.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.and(Self::STORED).0
    }

    /// Reads [`to_bits`](Self::to_bits). `None` if a bit has no meaning.
    #[inline]
    pub fn from_bits(bits: u32) -> Option<Self> {
        Self::STORED.contains(Self(bits)).then_some(Self(bits))
    }

    #[inline]
    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

impl BitOrAssign for Kinds {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = self.or(other);
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = self.names().peekable();
        f.write_str(names.next().unwrap_or("no"))?;
        while let Some(name) = names.next() {
            write!(f, "{}{name}", if names.peek().is_some() { ", " } else { " and " })?;
        }
        Ok(())
    }
}

impl fmt::Debug for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
