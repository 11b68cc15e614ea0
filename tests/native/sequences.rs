//! Random sequences of calls, in every layout, against an exact set.

use crate::{SHAPES, hits};
use bloomline::{AnyFilter, ErrorKind, Layout};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// A filter, and the keys that it was given.
#[derive(Clone)]
struct Model {
    filter: AnyFilter,
    keys: Vec<u64>,
    /// A fixed filter was given more keys than its capacity, so no rate is promised.
    is_overfilled: bool,
}

impl Model {
    fn new((layout, rate): (Layout, f64), grows: bool, random: &mut SmallRng) -> Self {
        let builder = AnyFilter::builder().layout(layout).rate(rate).growing(grows);
        let builder = match grows {
            true => builder.capacity(*[100, 100, 500].choose(random).unwrap()),
            false => builder.max_bytes(3840 * [1, 2, 2, 4, 5].choose(random).unwrap()),
        };
        Self::empty(builder.build().unwrap())
    }

    fn empty(filter: AnyFilter) -> Self {
        Self { filter, keys: Vec::new(), is_overfilled: false }
    }

    fn add(&mut self, keys: &[u64]) {
        self.keys.extend(keys);
        self.keys.sort_unstable();
        self.keys.dedup();
        self.is_overfilled |= !self.filter.is_growing() && self.keys.len() > self.filter.capacity();
    }

    /// Says whether it was accepted.
    fn union_with(&mut self, other: &Self) -> bool {
        let before = self.filter.clone();
        if let Err(error) = self.filter.union_with(&other.filter) {
            assert!(error.kind() == ErrorKind::Mismatch && self.filter == before, "{error}");
            return false;
        }
        assert!(self.filter.size_in_bytes() >= before.size_in_bytes());
        assert_eq!(self.filter.rate(), before.rate());
        self.add(&other.keys);
        true
    }

    fn check(&self) {
        let Self { filter, keys, is_overfilled } = self;
        assert_eq!(hits(filter, keys), keys.len());
        if *is_overfilled {
            return;
        }
        // A growing filter's keys are shared among its stages, and each stays within its capacity.
        let keys_in = |capacity| if filter.is_growing() { capacity } else { keys.len() };
        let modelled: f64 = filter.plans().map(|plan| plan.rate_at(keys_in(plan.capacity()))).sum();
        assert!(modelled <= filter.rate(), "{modelled} in {filter:?}");
        assert!(!filter.is_overfull(), "{filter:?}");
        // The bits of a small filter stray from the model, the more so at a low rate.
        assert!(filter.current_rate() < filter.rate().powf(0.8), "{filter:?}");
    }
}

#[test]
fn no_key_is_lost_and_the_rate_holds_unless_a_call_failed() {
    let (mut unions, mut refusals, mut folds) = (0, 0, 0);
    for seed in 0..240 {
        let (shape, grows) = (SHAPES[seed % 6], seed / 6 % 2 == 1);
        let random = &mut SmallRng::seed_from_u64(seed as u64);
        let mut models = [(); 3].map(|()| Model::new(shape, grows, random));
        for _ in 0..30 {
            let other = models.choose(random).unwrap().clone();
            let model = &mut models[random.random_range(0..3)];
            let count = if grows { 1500 } else { model.filter.capacity() / 3 + 2 };
            let keys =
                Vec::from_iter((0..random.random_range(0..count)).map(|_| random.random::<u64>()));
            match random.random_range(0..9) {
                0 | 1 => {
                    model.filter.try_insert_batch(&keys).unwrap();
                    model.add(&keys);
                }
                2 => {
                    keys.iter().for_each(|key| _ = model.filter.insert(key));
                    model.add(&keys);
                }
                3..=5 if model.union_with(&other) => unions += 1,
                3..=5 => refusals += 1,
                6 => {
                    folds += usize::from(model.filter.fold_to_rate(shape.1).unwrap_or(false));
                    model.add(&[]);
                }
                7 => model.filter = AnyFilter::from_buffer(model.filter.to_bytes()).unwrap(),
                _ => {
                    *model = Model::empty(other.filter.empty_like().unwrap());
                    assert!(model.union_with(&other));
                }
            }
            model.check();
        }
    }
    assert!(unions > 500 && refusals > 200 && folds > 100, "{unions} {refusals} {folds}");
}
