//! A slow filter written from docs/format.md, sharing no code with the library.

use bloomline::{Layout, Plan};

const C: u64 = 0xf135_7aeb;

fn fold(x: u64) -> u64 {
    x ^ x >> 32
}

fn next(x: u64) -> u64 {
    fold(x).wrapping_mul(C)
}

fn mix(x: u64, salt: u64) -> u64 {
    next(next((x ^ salt).wrapping_mul(C)))
}

pub fn positions(plan: &Plan, hash: u64) -> Vec<u64> {
    let [_, k, segments, ..] = plan.to_bytes().map(u64::from);
    let blocks = plan.size_in_bytes() / 64 / segments;
    let block = |word: u64| ((u128::from(word) * u128::from(blocks)) >> 64) as u64;
    let mut positions = Vec::new();
    for segment in 0..segments {
        let salt = fold(next(mix(plan.seed(), 0x9e37_79b9_7f4a_7c15u64.wrapping_mul(segment + 1))));
        let word = mix(hash, salt);
        if plan.layout() == Layout::Classic {
            let words = std::iter::successors(Some(word), |&word| Some(next(word)));
            return words
                .take(k as usize)
                .map(|word| block(word) * 512 + fold(word) % 512)
                .collect();
        }
        let (first, width) = (next(word), k.min(8));
        let start =
            (segment * blocks + block(word)) * 512 + if k == 4 { (first >> 63) * 256 } else { 0 };
        for pattern in [first, fold(next(first))].into_iter().take(k.div_ceil(8) as usize) {
            for (index, byte) in (0..width).zip(pattern.to_le_bytes().map(u64::from)) {
                positions.push(start + 32 * (index + width * (byte / 128)) + 31 - byte % 32);
            }
        }
    }
    positions
}

pub struct Reference {
    plan: Plan,
    pub blocks: Vec<u8>,
}

impl Reference {
    pub fn new(plan: Plan) -> Self {
        Self { plan, blocks: vec![0; plan.size_in_bytes() as usize] }
    }

    pub fn contains(&self, hash: u64) -> bool {
        positions(&self.plan, hash)
            .iter()
            .all(|bit| self.blocks[(bit / 8) as usize] >> (bit % 8) & 1 == 1)
    }

    pub fn insert(&mut self, hash: u64) -> bool {
        let is_new = !self.contains(hash);
        for bit in positions(&self.plan, hash) {
            self.blocks[(bit / 8) as usize] |= 1 << (bit % 8);
        }
        is_new
    }
}
