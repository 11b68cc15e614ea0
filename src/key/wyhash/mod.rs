//! wyhash final3, which hashes every key that is not a 64-bit number.
//!
//! The `wyhash` crate's function cannot be inlined or run on vectors, and any crate in a build can
//! change its values with a feature. So it serves only as the tests' reference.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
mod batch;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) mod lanes;
mod scalar;

pub(super) use batch::{hash_all, hash_listed, hash_packed};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) use scalar::SECRET;
pub(super) use scalar::{Domain, wyhash};

/// Names the hash function in every stored filter. A test shows how it follows from the function.
pub(crate) const HASH_CHECK: u64 = 0x2b99_0f4d_7c64_3050;

#[test]
fn the_check_value_covers_each_path() {
    let bytes: [u8; 70] = core::array::from_fn(|index| index as u8);
    let hashes = [3, 11, 35, 70].map(|len| wyhash(&bytes[..len], Domain::Bytes));
    assert_eq!(hashes.into_iter().fold(0, |check, hash| check ^ hash), HASH_CHECK);
}
