//! Remainders by two multiplications, in place of a division.

/// A divisor of 2 or more, for numbers below 2^63. The method is Granlund and Montgomery's.
#[derive(Clone, Copy)]
pub(super) struct Modulus {
    divisor: u64,
    reciprocal: u64,
    shift: u32,
}

impl Modulus {
    pub fn new(divisor: u64) -> Self {
        let shift = (divisor - 1).ilog2();
        Self { divisor, reciprocal: (1u128 << (64 + shift)).div_ceil(divisor.into()) as u64, shift }
    }

    #[inline(always)]
    pub fn reduce(self, value: u64) -> u64 {
        let high = (u128::from(value) * u128::from(self.reciprocal)) >> 64;
        value - (high as u64 >> self.shift) * self.divisor
    }
}

#[cfg(test)]
mod tests {
    use super::Modulus;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    #[test]
    fn equals_the_remainder_around_multiples_of_every_size_of_divisor() {
        let (mut random, top) = (SmallRng::seed_from_u64(1), i64::MAX as u64);
        for bits in 2..=37 {
            let power = 1 << bits;
            for divisor in [power - 1, power, power + 1, random.random_range(power..2 * power)] {
                let modulus = Modulus::new(divisor);
                for near in [divisor, top, random.random_range(divisor..top)] {
                    let multiple = near - near % divisor;
                    for value in [0, near, multiple - 1, multiple] {
                        assert_eq!(modulus.reduce(value), value % divisor, "{value} % {divisor}");
                    }
                }
            }
        }
    }
}
