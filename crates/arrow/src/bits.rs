//! Between the core's bitmaps and Arrow's.

use crate::error::Result;
use arrow_buffer::BooleanBuffer;

/// Lets `write` fill a cleared bitmap of `len` bits.
#[inline]
pub(crate) fn written(
    len: usize,
    write: impl FnOnce(&mut [u64]) -> Result<()>,
) -> Result<BooleanBuffer> {
    let mut bitmap = vec![0; len.div_ceil(64)];
    write(&mut bitmap)?;
    bitmap.iter_mut().for_each(|word| *word = word.to_le());
    Ok(BooleanBuffer::new(bitmap.into(), 0, len))
}
