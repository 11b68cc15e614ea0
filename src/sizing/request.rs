//! From what a caller asks for to a [`Plan`].

use super::{Layout, Plan, model, window};
use crate::error::{Error, Result};
use crate::key::{HashVersion, KeyType};
use crate::simd::BLOCK_BYTES;
use libm::{ceil, log2, round};

const DEFAULT_RATE: f64 = 0.01;

/// Block counts keep seven significant bits, so that large filters can be halved many times. They
/// are numbered in order, and this is the last that fits a `u32`: 254 GiB.
const LAST_STEP: u64 = 26 * 64 + 63;
const MAX_BLOCKS: u32 = blocks_at(LAST_STEP);

const fn blocks_at(step: u64) -> u32 {
    if step < 128 { step as u32 } else { (64 + step as u32 % 64) << (step / 64 - 1) }
}

/// The first step whose block count passes `test`, or the one after the last.
fn first_step(test: impl Fn(u32) -> bool) -> u64 {
    model::first_where(1, LAST_STEP + 1, |step| test(blocks_at(step)))
}

pub(crate) fn check_rate(rate: f64) -> Result<f64> {
    if rate > 0.0 && rate < 1.0 {
        return Ok(rate);
    }
    Err(Error::parameter(format_args!("rate is {rate:?}, but must be above 0 and below 1")))
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request {
    pub layout: Layout,
    pub seed: u64,
    pub key_type: Option<KeyType>,
    pub capacity: Option<u64>,
    pub rate: Option<f64>,
    pub bits_per_key: Option<f64>,
    pub max_bytes: Option<u64>,
    pub k: Option<u32>,
}

impl Request {
    pub fn rate(&self) -> Result<f64> {
        check_rate(self.rate.unwrap_or(DEFAULT_RATE))
    }

    pub fn plan(&self) -> Result<Plan> {
        let plan = match (self.capacity, self.rate, self.bits_per_key, self.max_bytes) {
            (_, Some(_), Some(_), _) => {
                return Err(Error::parameter("give a rate or bits per key, not both"));
            }
            (Some(keys), _, Some(bits), _) => {
                self.best(keys, |plan| blocks_for_bits(plan, keys, bits))?
            }
            (Some(keys), None, None, Some(bytes)) => {
                self.best(keys, |plan| blocks_within(plan, bytes))?
            }
            (Some(keys), _, None, _) => self.smallest(keys)?,
            (None, _, None, Some(bytes)) => self.filling(bytes)?,
            (None, ..) => {
                return Err(Error::parameter("give a capacity, or a byte budget and a rate"));
            }
        };
        match self.max_bytes {
            Some(budget) if plan.size_in_bytes() > budget => Err(Error::parameter(format_args!(
                "{} keys at a rate of {:?} need {} bytes, but the budget is {budget}",
                plan.capacity,
                plan.rate,
                plan.size_in_bytes()
            ))),
            _ => Ok(plan),
        }
    }

    /// The smallest window that holds the rate when each of its generations is full.
    pub fn window_plan(&self, generations: u16) -> Result<Plan> {
        let (capacity, rate) = (self.capacity.unwrap_or(0), self.rate()?);
        let sized = |plan: Plan| {
            let plan = Plan { capacity, rate, ..plan };
            let full = core::iter::once((generations, window::period_keys(&plan, generations)));
            let step =
                first_step(|blocks| window::rate(&Plan { blocks, ..plan }, full.clone()) <= rate);
            let blocks = (step <= LAST_STEP).then(|| blocks_at(step))?;
            Some(Plan { blocks: blocks.checked_mul(generations.into())?, ..plan })
        };
        self.candidates().next().ok_or_else(|| self.unusable_k())?;
        self.candidates().filter_map(sized).min_by_key(Plan::size_in_bytes).ok_or_else(|| {
            Error::parameter(format_args!(
                "a {} window cannot hold {capacity} keys at a rate of {rate:?}: ask for fewer keys \
                 or a higher rate",
                self.layout
            ))
        })
    }

    /// Each k and segment count that the request allows, still without a size.
    fn candidates(&self) -> impl Iterator<Item = Plan> {
        let Self { layout, seed, key_type, k, .. } = *self;
        let segments = if layout == Layout::Compact { 2..=3 } else { 1..=1 };
        let ks = (1..=Plan::MAX_CLASSIC_K)
            .filter(move |k| layout == Layout::Classic || Plan::BLOCKED_KS.contains(k));
        ks.flat_map(move |segment_k| {
            let plan = move |segments| Plan {
                layout,
                segment_k,
                segments,
                blocks: 1,
                version: HashVersion::Second,
                key_type,
                seed,
                capacity: 0,
                rate: 1.0,
            };
            segments.clone().map(plan)
        })
        .filter(move |plan| k.is_none_or(|k| plan.k() == k))
    }

    fn unusable_k(&self) -> Error {
        let allowed = match self.layout {
            Layout::Blocked => "4, 8 or 16",
            Layout::Compact => "8, 12, 16, 24, 32 or 48",
            Layout::Classic => "1 to 64",
        };
        let (k, layout) = (self.k.unwrap_or(0), self.layout);
        Error::parameter(format_args!("k is {k}, but the {layout} layout allows {allowed}"))
    }

    /// k follows the rate alone, so that filters of one rate and different sizes can merge.
    fn for_rate(&self) -> Result<Plan> {
        let rate = self.rate()?;
        let segments = match self.layout {
            Layout::Compact if rate >= 1e-5 => 2,
            Layout::Compact => 3,
            _ => 1,
        };
        // The thresholds are where the model's sizes cross.
        let segment_k = match model::segment_rate(rate, segments) {
            _ if self.layout == Layout::Classic => {
                round(-log2(rate)).clamp(1.0, Plan::MAX_CLASSIC_K.into()) as u8
            }
            0.022.. => 4,
            1.83e-4.. => 8,
            _ => 16,
        };
        let suits = |plan: &Plan| {
            self.k.is_some() || (plan.segments, plan.segment_k) == (segments, segment_k)
        };
        let plan = self.candidates().find(suits).ok_or_else(|| self.unusable_k())?;
        Ok(Plan { rate, ..plan })
    }

    fn smallest(&self, keys: u64) -> Result<Plan> {
        let plan = Plan { capacity: keys, ..self.for_rate()? };
        let rate_with = |blocks| model::rate(&Plan { blocks, ..plan }, keys);
        let guess = model::guess_blocks(&plan);
        let guess = first_step(|blocks| f64::from(blocks) >= guess);
        let step = model::first_near(guess, 1, LAST_STEP + 1, |step| {
            rate_with(blocks_at(step)) <= plan.rate
        });
        if step <= LAST_STEP {
            return Ok(Plan { blocks: blocks_at(step), ..plan });
        }
        let largest = Plan { blocks: MAX_BLOCKS, ..plan };
        let (rate, most_keys, lowest) =
            (plan.rate, model::capacity(&largest, plan.rate), model::rate(&largest, keys));
        Err(Error::parameter(format_args!(
            "a {} filter cannot hold {keys} keys at a rate of {rate:?}: the lowest rate possible for \
             them is {:.2e}, and the most keys at {rate:?} is {most_keys}",
            plan.layout,
            // Rounded up, so that the printed figure can be asked for.
            (lowest * 1.01).min(1.0),
        )))
    }

    fn filling(&self, bytes: u64) -> Result<Plan> {
        let plan = self.for_rate()?;
        let plan = Plan { blocks: blocks_within(&plan, bytes)?, ..plan };
        Ok(Plan { capacity: model::capacity(&plan, plan.rate), ..plan })
    }

    /// The candidate with the lowest rate, when the size is given.
    fn best(&self, keys: u64, blocks: impl Fn(&Plan) -> Result<u32>) -> Result<Plan> {
        let mut best = Err(self.unusable_k());
        for plan in self.candidates() {
            match blocks(&plan).map(|blocks| Plan { blocks, capacity: keys, ..plan }) {
                Ok(plan) => {
                    let rate = model::rate(&plan, keys.max(1));
                    if !best.as_ref().is_ok_and(|best: &Plan| best.rate <= rate) {
                        best = Ok(Plan { rate, ..plan });
                    }
                }
                Err(error) => best = best.or(Err(error)),
            }
        }
        best
    }
}

fn blocks_for_bits(plan: &Plan, keys: u64, bits_per_key: f64) -> Result<u32> {
    let bits_per_block = Plan { blocks: 1, ..*plan }.size_in_bytes() as f64 * 8.0;
    let needed = ceil(keys as f64 * bits_per_key / bits_per_block);
    if bits_per_key > 0.0 && needed <= MAX_BLOCKS.into() {
        return Ok(blocks_at(first_step(|blocks| f64::from(blocks) >= needed)));
    }
    let most = f64::from(MAX_BLOCKS) * bits_per_block / keys.max(1) as f64;
    Err(Error::parameter(format_args!(
        "bits per key is {bits_per_key:?}, but for {keys} keys must be above 0 and at most {most:.3e}"
    )))
}

fn blocks_within(plan: &Plan, bytes: u64) -> Result<u32> {
    match first_step(|blocks| Plan { blocks, ..*plan }.size_in_bytes() > bytes) {
        1 => Err(Error::parameter(format_args!(
            "the byte budget is {bytes}, but must be at least {}",
            BLOCK_BYTES * usize::from(plan.segments)
        ))),
        step => Ok(blocks_at(step - 1)),
    }
}
