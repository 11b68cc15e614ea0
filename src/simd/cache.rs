//! Prefetching, and the size of filter from which it pays.

/// Bytes in a block, which is one cache line.
pub(crate) const BLOCK_BYTES: usize = 64;

/// From about this size, most of a filter is in memory and not in any cache.
pub(crate) const LAST_CACHE_BYTES: usize = 16 << 20;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: a prefetch never faults, and this target has SSE.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        core::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// [`prefetch`] that also takes the line from other cores.
#[inline(always)]
pub(crate) fn prefetch_to_write(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and changes no register or memory. Intel's CPUs before
    // Broadwell ignore this one.
    unsafe {
        core::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register or memory.
    unsafe {
        core::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Whether a filter is too large to stay in L2 beside the keys. In a smaller one, prefetching only costs.
#[inline]
pub(crate) fn outgrows_cache(bytes: usize) -> bool {
    bytes >= l2_bytes() / 4 * 3
}

#[cfg(all(feature = "std", target_arch = "x86_64"))]
#[inline]
fn l2_bytes() -> usize {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    // `cpuid` traps in a virtual machine, so it runs once. A lock could be left held by a fork.
    static KNOWN: AtomicUsize = AtomicUsize::new(0);
    if KNOWN.load(Relaxed) == 0 {
        #[allow(unused_unsafe, reason = "the call is unsafe in the oldest supported Rust")]
        // SAFETY: every x86-64 CPU has `cpuid`.
        let kibibytes = unsafe { core::arch::x86_64::__cpuid(0x8000_0006) }.ecx >> 16;
        // A hypervisor may report anything, and prefetching too late costs more than too early.
        KNOWN.store((kibibytes.clamp(256, 1024) as usize) << 10, Relaxed);
    }
    KNOWN.load(Relaxed)
}

#[cfg(not(all(feature = "std", target_arch = "x86_64")))]
#[inline]
fn l2_bytes() -> usize {
    1 << 20
}
