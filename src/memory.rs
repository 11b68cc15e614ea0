//! Memory for blocks: zeroed and aligned, or shared with a buffer until the first write.
#![allow(unsafe_code)]

use crate::error::{Error, Result};
use crate::simd::BLOCK_BYTES;
use alloc::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};
use alloc::sync::Arc;
use core::ops::{Deref, DerefMut, Range};
use core::panic::RefUnwindSafe;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The blocks of a filter that borrows nothing.
pub struct Memory {
    start: NonNull<u8>,
    len: usize,
    /// `len`, or 0 while a buffer is shared. So one branch can check both that and a block's bounds.
    writable: usize,
    owner: Owner,
}

enum Owner {
    /// 64-byte aligned, and on huge pages when large.
    Allocation(NonNull<u8>),
    Buffer(Arc<dyn Send + Sync>),
}

// SAFETY: it owns plain bytes, as a `Box<[u8]>` does, or only reads those of a `Send + Sync` buffer.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}
impl RefUnwindSafe for Memory {}
impl core::panic::UnwindSafe for Memory {}

fn alignment(len: usize) -> usize {
    if len >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { BLOCK_BYTES }
}

/// Padded and aligned by hand. Asked for an alignment, the system allocator would write every
/// zero itself, which commits all the pages before they can be made huge.
fn layout(len: usize) -> Option<Layout> {
    Layout::array::<u8>(len.checked_add(alignment(len))?).ok()
}

impl Memory {
    pub(crate) fn zeroed(bytes: u64) -> Result<Self> {
        let allocate = || {
            let len = usize::try_from(bytes).ok()?;
            // SAFETY: the padding makes the layout's size positive.
            let allocation = NonNull::new(unsafe { alloc_zeroed(layout(len)?) })?;
            let padding = allocation.addr().get().wrapping_neg() % alignment(len);
            // SAFETY: the allocation has `alignment(len)` bytes to spare.
            let start = unsafe { allocation.add(padding) };
            #[cfg(all(feature = "std", target_os = "linux"))]
            if len >= HUGE_PAGE_BYTES {
                // SAFETY: the range is ours, and this advice changes no content. It may be refused.
                unsafe { libc::madvise(start.as_ptr().cast(), len, libc::MADV_HUGEPAGE) };
            }
            Some(Self { start, len, writable: len, owner: Owner::Allocation(allocation) })
        };
        allocate().ok_or_else(|| Error::out_of_memory(bytes))
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut copy = Self::zeroed(bytes.len() as u64)?;
        copy.copy_from_slice(bytes);
        Ok(copy)
    }

    pub(crate) fn sharing(buffer: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        // Borrowed once, after its last move. Nothing can reach it again until it is dropped.
        let buffer = Arc::new(buffer);
        let bytes = (*buffer).as_ref();
        Self {
            start: NonNull::from(bytes).cast(),
            len: bytes.len(),
            writable: 0,
            owner: Owner::Buffer(buffer),
        }
    }

    /// Shares a buffer, and copies an allocation.
    pub(crate) fn slice(&self, range: Range<usize>) -> Result<Self> {
        let bytes = &self[range];
        match &self.owner {
            Owner::Allocation(_) => Self::copy_of(bytes),
            Owner::Buffer(buffer) => Ok(Self {
                start: NonNull::from(bytes).cast(),
                len: bytes.len(),
                writable: 0,
                owner: Owner::Buffer(buffer.clone()),
            }),
        }
    }

    /// [`Clone::clone`] that does not abort when memory runs out.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        self.slice(0..self.len)
    }

    /// Copies a shared buffer now, so that no later write has to.
    pub(crate) fn unshare(&mut self) -> Result<()> {
        if let Owner::Buffer(_) = self.owner {
            *self = Self::copy_of(self)?;
        }
        Ok(())
    }

    #[inline]
    fn make_writable(&mut self) {
        #[cold]
        fn copy(shared: &mut Memory) {
            shared.unshare().unwrap_or_else(|_| shared.abort());
        }
        if self.writable < BLOCK_BYTES {
            copy(self);
        }
    }

    fn abort(&self) -> ! {
        handle_alloc_error(Layout::for_value::<[u8]>(self))
    }
}

impl Deref for Memory {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: `owner` keeps `len` initialised bytes at `start` alive.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl DerefMut for Memory {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        self.make_writable();
        // SAFETY: the bytes are now in our own allocation, and `&mut self` makes the borrow unique.
        unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr(), self.writable) }
    }
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|_| self.abort())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let (Owner::Allocation(allocation), Some(layout)) = (&self.owner, layout(self.len)) {
            // SAFETY: `zeroed` allocated this pointer with this layout.
            unsafe { dealloc(allocation.as_ptr(), layout) };
        }
    }
}

/// An allocation that is reached only as atomic words.
pub(crate) struct AtomicMemory(Memory);

impl AtomicMemory {
    pub fn new(mut memory: Memory) -> Self {
        memory.make_writable();
        Self(memory)
    }

    pub fn into_inner(self) -> Memory {
        self.0
    }

    pub fn clear(&self) {
        self.words().iter().for_each(|word| word.store(0, Relaxed));
    }

    /// Fills `into` from byte `offset` on. Both are multiples of four bytes.
    pub fn read(&self, offset: usize, into: &mut [u8]) {
        let words = &self.words()[offset / 4..][..into.len() / 4];
        for (bytes, word) in into.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
    }

    #[inline]
    pub fn words(&self) -> &[AtomicU32] {
        // SAFETY: `new` made it an aligned allocation of our own, and no plain reference to its
        // bytes can exist until `into_inner`.
        unsafe { core::slice::from_raw_parts(self.0.start.as_ptr().cast(), self.0.len / 4) }
    }
}
