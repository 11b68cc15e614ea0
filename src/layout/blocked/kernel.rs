//! The blocked layout for one `K`, on the instruction set at hand.

use super::pattern::{self, PATTERN_BITS, Spots, span_bytes};
use super::portable;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::{avx2, avx512, inline};
use crate::mixer;
use crate::simd::pipeline::Scheme;
use crate::simd::{BLOCK_BYTES, Cpu, GROUP, Isa, Lanes, load, opaque};

/// `$x86` if `$condition` holds, which it can only on x86-64, and otherwise `$portable`.
macro_rules! either {
    ($condition:expr => $x86:expr, $portable:expr) => {{
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if $condition {
            return $x86;
        }
        let _ = $condition;
        $portable
    }};
}

/// With `MIXED`, its batches take hashes that are already mixed.
#[derive(Clone, Copy)]
pub(super) struct Kernel<const K: usize, const MIXED: bool = false> {
    pub salt: u64,
    pub blocks: u32,
}

impl<const K: usize> Kernel<K> {
    #[cfg(feature = "rayon")]
    pub fn for_mixed_hashes(self) -> Kernel<K, true> {
        Kernel { salt: self.salt, blocks: self.blocks }
    }

    /// The offset of a hash's span in a segment of `len` bytes, and its patterns. Scaling by the
    /// length, not the block count, makes the bounds check one branch.
    #[inline(always)]
    pub fn locate(self, len: usize, hash: u64) -> (usize, [u64; 2]) {
        debug_assert_eq!(len, self.bytes());
        assert!(len >= BLOCK_BYTES);
        let (mixed, whole) = (mixer::mix(hash, self.salt), !(BLOCK_BYTES as u64 - 1));
        let block =
            opaque(((u128::from(mixed) * u128::from(len as u64 & whole)) >> 64) as u64) & whole;
        let (offset, patterns) = pattern::locate(K, block, mixed);
        (offset as usize, patterns)
    }

    #[inline(always)]
    pub fn probe_one(self, cpu: Cpu, bytes: &[u8], hash: u64) -> bool {
        let (base, (offset, [first, second])) = (bytes.as_ptr(), self.locate(bytes.len(), hash));
        // SAFETY: every span lies within `bytes`, and `cpu` says what the CPU has.
        unsafe {
            either!(
                cpu.has_avx2() => inline::test::<K, false>(base, offset, [first, second]),
                portable::test_one::<K>(base.add(offset), first, second)
            )
        }
    }

    #[inline(always)]
    pub fn insert_one(self, cpu: Cpu, bytes: &mut [u8], hash: u64) -> bool {
        let ((offset, [first, second]), base) =
            (self.locate(bytes.len(), hash), bytes.as_mut_ptr());
        // SAFETY: as in `probe_one`.
        unsafe {
            either!(
                cpu.has_avx2() => inline::set::<K>(base, offset, [first, second]),
                portable::set_one::<K>(base.add(offset), first, second)
            )
        }
    }
}

// SAFETY: `scale` is below `blocks`, and half a block is added only to half-block spans. With no
// blocks the offset is 0, which `bytes` still covers.
unsafe impl<const K: usize, const MIXED: bool> Scheme for Kernel<K, MIXED> {
    type Spots = Spots<K>;
    const SPAN_BYTES: usize = span_bytes(K);

    #[inline(always)]
    fn bytes(self) -> usize {
        (self.blocks.max(1) as usize).saturating_mul(BLOCK_BYTES)
    }

    #[inline(always)]
    fn place<I: Isa>(self, isa: I, hashes: [u64; GROUP]) -> Spots<K> {
        let hashes = isa.lanes(hashes);
        let mixed = if MIXED { hashes } else { mixer::mix(hashes, self.salt) };
        let (offset, [first, second]) = pattern::locate(K, mixed.scale(self.blocks).shl(6), mixed);
        // Only AVX2's shifts need the unused bits clear.
        let is_avx2 = I::HAS_AVX2 && (!I::HAS_AVX512 || K == 4);
        let used = mixed.splat(if is_avx2 { PATTERN_BITS } else { u64::MAX });
        Spots::new(offset.into(), first.and(used).into(), second.and(used).into())
    }

    #[inline(always)]
    fn offset<I: Isa>(self, _: I, spots: &Spots<K>, key: usize) -> usize {
        load(&spots.places[key]) as usize
    }

    #[inline(always)]
    unsafe fn set<I: Isa>(_: I, span: *mut u8, spots: &Spots<K>, key: usize) -> bool {
        let patterns = spots.patterns_of(key);
        // SAFETY: holding an `I` proves its instructions, and the caller vouches for the span.
        unsafe {
            either!(
                I::HAS_AVX512 && K != 4 => avx512::set::<K>(span, patterns),
                either!(I::HAS_AVX2 => avx2::set::<K>(span, patterns), portable::set::<K>(span, patterns))
            )
        }
    }

    #[inline(always)]
    unsafe fn test<I: Isa>(_: I, span: impl Fn(usize) -> *const u8, spots: &Spots<K>) -> u8 {
        // SAFETY: as in `set`.
        unsafe {
            either!(
                I::HAS_VBMI => avx512::test_by_bytes::<K>(span, spots),
                either!(
                    I::HAS_AVX512 && K != 4 => avx512::test_by_words::<K>(span, spots),
                    either!(I::HAS_AVX2 => avx2::test_group::<K>(span, spots), portable::test_group::<K>(span, spots))
                )
            )
        }
    }
}
