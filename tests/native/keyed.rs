//! The manual's recipe for keys that a stranger chooses.

use crate::hits;
use bloomline::BloomFilter;
use siphasher::sip::SipHasher24;

const KEYS: usize = 10_000;

/// The stranger knows the members, and tries names on a copy that is built with a guessed secret.
#[test]
fn false_positives_that_are_found_without_the_secret_are_no_better_than_chance() {
    let hashed = |secret: u8, names: &[String]| {
        let keyed = SipHasher24::new_with_key(&[secret; 16]);
        Vec::from_iter(names.iter().map(|name| keyed.hash(name.as_bytes())))
    };
    let names = Vec::from_iter((0..20 * KEYS).map(|number| format!("user{number}")));
    let (members, others) = names.split_at(KEYS);
    let filter_with = |secret| {
        let mut filter = BloomFilter::new(KEYS, 0.01).unwrap();
        filter.insert_batch(&hashed(secret, members));
        filter
    };
    let (ours, guess) = (1, 2);
    let answers = filter_with(guess).contains_batch(&hashed(guess, others));
    let chosen = others.iter().zip(answers).filter(|(_, found)| *found);
    let chosen = Vec::from_iter(chosen.map(|(name, _)| name.clone()));
    assert!(chosen.len() > 1000);

    let filter = BloomFilter::from_bytes(&filter_with(ours).to_bytes()).unwrap();
    assert_eq!(hits(&filter, &hashed(ours, members)), KEYS);
    assert!(hits(&filter, &hashed(ours, &chosen)) < chosen.len() / 50);
}
