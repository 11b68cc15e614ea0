//! Many floats or decimals at a time.

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::avx512;
use super::scalar::{decimal, float};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use crate::key::wyhash::lanes::{RUN, run_on};
use crate::simd::Cpu;

/// [`float`] of each key. `hashes` is as long as `keys`.
#[inline]
pub(crate) fn floats<K>(cpu: Cpu, keys: &[K], value: impl Fn(&K) -> f64, hashes: &mut [u64]) {
    cpu.vectorize(
        #[inline(always)]
        || {
            for (keys, hashes) in runs(keys, hashes) {
                #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
                if let Some((keys, hashes)) = for_vectors(cpu, keys, hashes) {
                    let mut values = [0.0; RUN];
                    values.iter_mut().zip(keys).for_each(|(slot, key)| *slot = value(key));
                    let not_finite = [avx512::floats(cpu, &values, hashes)];
                    for index in crate::bitmap::ones(&not_finite) {
                        hashes[index] = float(values[index]);
                    }
                    continue;
                }
                for (hash, key) in hashes.iter_mut().zip(keys) {
                    *hash = float(value(key));
                }
            }
        },
    );
}

/// [`decimal`] of each key's unscaled value and scale. `hashes` is as long as `keys`.
#[inline]
pub(crate) fn decimals<K>(
    cpu: Cpu,
    keys: &[K],
    parts: impl Fn(&K) -> (i128, i32),
    hashes: &mut [u64],
) {
    cpu.vectorize(
        #[inline(always)]
        || {
            for (keys, hashes) in runs(keys, hashes) {
                #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
                if let Some((keys, hashes)) = for_vectors(cpu, keys, hashes) {
                    // The vectors take values that share a scale, as a column's do.
                    let (shared, mut halves, mut differences) =
                        (parts(&keys[0]).1, [[0; RUN]; 2], 0);
                    for (index, (unscaled, scale)) in keys.iter().map(&parts).enumerate() {
                        (halves[0][index], halves[1][index]) =
                            (unscaled as u64, (unscaled >> 64) as u64);
                        differences |= scale ^ shared;
                    }
                    if differences == 0 {
                        avx512::decimals(cpu, &halves, shared, hashes);
                        continue;
                    }
                }
                for (hash, (unscaled, scale)) in hashes.iter_mut().zip(keys.iter().map(&parts)) {
                    *hash = decimal(unscaled, scale);
                }
            }
        },
    );
}

#[inline(always)]
fn runs<'a, K>(
    keys: &'a [K],
    hashes: &'a mut [u64],
) -> impl Iterator<Item = (&'a [K], &'a mut [u64])> {
    keys.chunks(64).zip(hashes.chunks_mut(64))
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn for_vectors<'a, K>(
    cpu: Cpu,
    keys: &'a [K],
    hashes: &'a mut [u64],
) -> Option<(&'a [K; RUN], &'a mut [u64; RUN])> {
    keys.try_into().ok().zip(hashes.try_into().ok()).filter(|_| run_on(cpu))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Backend;
    use alloc::{vec, vec::Vec};
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    /// Each power of two with its neighbours, and random numbers of each width, in both signs.
    fn integers() -> Vec<i128> {
        let mut random = SmallRng::seed_from_u64(0);
        let of_width = |bits: u32| {
            let [odd, sparse] =
                [0, bits / 2].map(|zeros| random.random_range(0..1 << bits) >> zeros << zeros);
            [
                (1 << bits) - 1,
                1 << bits,
                (1 << bits) + 1,
                odd,
                sparse,
                odd / 100 * 100,
                odd / 25 * 25,
            ]
        };
        (0..127).flat_map(of_width).flat_map(|value: i128| [value, -value]).collect()
    }

    fn assert_agree(expected: &[u64], hash_all: impl Fn(Cpu, &mut [u64])) {
        for backend in Backend::supported() {
            let mut hashes = vec![0; expected.len()];
            hash_all(Cpu::new(backend).unwrap(), &mut hashes);
            assert_eq!(hashes, expected, "{backend}");
        }
    }

    #[test]
    fn floats_agree_with_one_at_a_time() {
        let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX];
        let mut values = special.repeat(10);
        for divisor in [1.0, 2.0, 100.0] {
            values.extend(integers().into_iter().map(|value| value as f64 / divisor));
        }
        values.extend(integers().into_iter().map(|bits| f64::from_bits(bits as u64)));
        let expected = Vec::from_iter(values.iter().map(|&value| float(value)));
        assert_agree(&expected, |cpu, hashes| floats(cpu, &values, |&value| value, hashes));
    }

    #[test]
    fn decimals_agree_with_one_at_a_time() {
        let mut values = [0, i64::MIN, i64::MAX, -1].map(i128::from).repeat(16);
        values.extend([i128::MIN, i128::MAX].into_iter().chain(integers()));
        let of_scale = |scale| values.iter().map(move |&value| (value, scale));
        let scales = (-30..45).chain([i32::MIN, i32::MAX]);
        let mut keys = Vec::from_iter(scales.flat_map(of_scale));
        keys.extend((0..200).map(|index| (100, index % 5)));
        let expected = Vec::from_iter(keys.iter().map(|&(value, scale)| decimal(value, scale)));
        assert_agree(&expected, |cpu, hashes| decimals(cpu, &keys, |&parts| parts, hashes));
    }
}
