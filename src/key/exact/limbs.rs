//! Taking the factors of 2 and 5 out of a number of any size, in less than quadratic time.
//!
//! A number is its 64-bit limbs, lowest first. `num-bigint` could do this, but would add a sixth to
//! the time that this crate takes to build.

use alloc::{vec, vec::Vec};

/// Up to this many limbs, long multiplication is quicker than Karatsuba's.
const SHORT: usize = 32;

pub(super) fn from_bytes(bytes: &[u8]) -> Vec<u64> {
    let limb = |bytes: &[u8]| bytes.iter().rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
    bytes.chunks(8).map(limb).collect()
}

/// Makes a positive number odd, and says how often it was halved.
pub(super) fn remove_twos(number: &mut Vec<u64>) -> u64 {
    let whole_limbs = number.iter().take_while(|&&limb| limb == 0).count();
    number.drain(..whole_limbs);
    let (bits, mut above) = (number[0].trailing_zeros(), 0);
    for limb in number.iter_mut().rev() {
        (*limb, above) = (((u128::from(above) << 64 | u128::from(*limb)) >> bits) as u64, *limb);
    }
    whole_limbs as u64 * 64 + u64::from(bits)
}

/// Divides a positive number by `factor` as often as it can, and says how often.
pub(super) fn remove_odd_factor(number: &mut Vec<u64>, factor: &[u64]) -> u64 {
    if !divide_if_exact(number, factor) {
        return 0;
    }
    let square = (2 * factor.len() <= number.len() + 1).then(|| product(factor, factor));
    let squares = square.map_or(0, |square| remove_odd_factor(number, trimmed(&square)));
    1 + 2 * squares + u64::from(divide_if_exact(number, factor))
}

fn divide_if_exact(number: &mut Vec<u64>, divisor: &[u64]) -> bool {
    let dividend = trimmed(number);
    let Some(top) = dividend.len().checked_sub(divisor.len()) else { return false };
    // Newton's iteration doubles the correct bits, and an odd number starts with three.
    let refine = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(divisor[0].wrapping_mul(x)));
    // An exact quotient follows from the low limbs alone.
    let mut quotient = dividend[..=top].to_vec();
    divide_wrapping(&mut quotient, divisor, (0..5).fold(divisor[0], refine));
    let is_exact = trimmed(&product(&quotient, divisor)) == dividend;
    if is_exact {
        *number = quotient;
    }
    is_exact
}

/// Replaces `number` by the one that gives it when multiplied by `divisor` and cut to its length.
/// `inverse` times the divisor's lowest limb wraps to 1.
fn divide_wrapping(number: &mut [u64], divisor: &[u64], inverse: u64) {
    let divisor = &divisor[..divisor.len().min(number.len())];
    if divisor.len() <= SHORT {
        for at in 0..number.len() {
            let limb = number[at].wrapping_mul(inverse);
            multiply_into(&mut number[at..], divisor, limb, u64::overflowing_sub);
            number[at] = limb;
        }
        return;
    }
    let (low, high) = number.split_at_mut(number.len() / 2);
    divide_wrapping(low, divisor, inverse);
    combine(high, &product(low, divisor)[low.len()..], u64::overflowing_sub);
    divide_wrapping(high, divisor, inverse);
}

/// It has as many limbs as both together.
fn product(a: &[u64], b: &[u64]) -> Vec<u64> {
    let mut result = vec![0; a.len() + b.len()];
    let (a, b) = (trimmed(a), trimmed(b));
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    if short.len() <= SHORT {
        for (at, &limb) in short.iter().enumerate() {
            multiply_into(&mut result[at..], long, limb, u64::overflowing_add);
        }
        return result;
    }
    let half = long.len().div_ceil(2);
    let mut add = |at: usize, part: &[u64]| combine(&mut result[at..], part, u64::overflowing_add);
    let ((a, b), (c, d)) = (long.split_at(half), short.split_at(half.min(short.len())));
    let (low, high) = (product(a, c), product(b, d));
    let middle = if d.is_empty() {
        product(b, c)
    } else {
        let sum = |low: &[u64], high: &[u64]| {
            let mut sum = [low, &[0]].concat();
            combine(&mut sum, high, u64::overflowing_add);
            sum
        };
        let mut middle = product(&sum(a, b), &sum(c, d));
        combine(&mut middle, &low, u64::overflowing_sub);
        combine(&mut middle, &high, u64::overflowing_sub);
        middle
    };
    add(0, &low);
    add(half, &middle);
    add(2 * half, &high);
    result
}

#[inline]
fn combine(target: &mut [u64], other: &[u64], operation: impl Fn(u64, u64) -> (u64, bool)) {
    multiply_into(target, other, 1, operation);
}

/// Adds or subtracts `other` times `limb`, dropping what passes the end of `target`.
#[inline(always)]
fn multiply_into(
    target: &mut [u64],
    other: &[u64],
    limb: u64,
    operation: impl Fn(u64, u64) -> (u64, bool),
) {
    let (beside, beyond) = target.split_at_mut(other.len().min(target.len()));
    let mut carry = 0;
    for (target, &other) in beside.iter_mut().zip(other) {
        let wide = u128::from(other) * u128::from(limb) + u128::from(carry);
        let (result, wrapped) = operation(*target, wide as u64);
        (*target, carry) = (result, (wide >> 64) as u64 + u64::from(wrapped));
    }
    for target in beyond {
        if carry == 0 {
            return;
        }
        let (result, wrapped) = operation(*target, carry);
        (*target, carry) = (result, wrapped.into());
    }
}

fn trimmed(number: &[u64]) -> &[u64] {
    &number[..number.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1)]
}

#[test]
fn the_factors_that_were_put_in_come_out() {
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    fn multiply_add(number: &mut Vec<u64>, factor: u64, addend: u64) {
        let carry = number.iter_mut().fold(addend, |carry, limb| {
            let wide = u128::from(*limb) * u128::from(factor) + u128::from(carry);
            *limb = wide as u64;
            (wide >> 64) as u64
        });
        number.extend((carry != 0).then_some(carry));
    }
    let mut random = SmallRng::seed_from_u64(0);
    for len in [0, 1, 2, 31, 33, 70, 500] {
        for fives in (0..70).chain([1023, 1024, 2047, 3000, 9000, 20_000]) {
            // Runs of ones and zeros make the long carries.
            let limb = |_| [0, u64::MAX, random.random()][random.random_range(0..3)];
            let mut rest = Vec::from_iter((0..len).map(limb).chain([fives % 3]));
            multiply_add(&mut rest, 10, [1, 3, 7, 9][fives as usize % 4]);
            let (mut number, twos) = (rest.clone(), random.random_range(0..200));
            (0..fives).for_each(|_| multiply_add(&mut number, 5, 0));
            (0..twos).for_each(|_| multiply_add(&mut number, 2, 0));
            assert_eq!(remove_twos(&mut number), twos);
            assert_eq!(remove_odd_factor(&mut number, &[5]), fives);
            assert_eq!(trimmed(&number), trimmed(&rest));
        }
    }
}
