//! What is particular to BIP37: its limits, `filteradd`, and matching transactions.

use crate::support::Outcome;
use bitcoin::consensus::serialize;
use bitcoin::hashes::Hash;
use bitcoin::p2p::message_bloom::{FilterAdd, FilterLoad};
use bitcoin::{Amount, Network, OutPoint, ScriptBuf, Transaction, TxIn, TxOut, Witness};
use bloomline::compat::bip37::{Bip37Filter, Shape, Update, filteradd};

const PUBKEY: [u8; 33] = [2; 33];

fn watching(key: &[u8], update: Update) -> Bip37Filter {
    let mut filter = Bip37Filter::new(100, 1e-9, 7, update).unwrap();
    filter.insert(key);
    filter
}

/// From hex, in which `K` stands for [`PUBKEY`].
fn script(text: &str) -> ScriptBuf {
    ScriptBuf::from_hex(&text.replace('K', &hex::encode(PUBKEY)).replace(' ', "")).unwrap()
}

fn transaction(input: TxIn, script_pubkey: ScriptBuf) -> Transaction {
    Transaction {
        version: bitcoin::transaction::Version::TWO,
        lock_time: bitcoin::absolute::LockTime::ZERO,
        input: vec![input],
        output: vec![TxOut::NULL, TxOut { value: Amount::ONE_SAT, script_pubkey }],
    }
}

fn spend_of(payment: &Transaction) -> Transaction {
    let previous_output = OutPoint::new(payment.compute_txid(), 1);
    transaction(TxIn { previous_output, ..TxIn::default() }, script(""))
}

#[test]
fn the_flags_and_the_script_decide_whether_a_spend_matches() {
    let keys = |count| "21K".repeat(count);
    for (text, is_bare) in [
        ("21K ac".into(), true),
        ("51 21K 51 ae".into(), true),
        ("52 4c21K 21K 52 ae".into(), true),
        (format!("0111 {} 0114 ae", keys(20)), true),
        (format!("51 {} 0115 ae", keys(21)), false),
        ("4c21K ac".into(), false),
        ("52 21K 51 ae".into(), false),
        ("51 21K 52 ae".into(), false),
        ("00 21K 51 ae".into(), false),
        ("0101 21K 51 ae".into(), false),
        ("51 21K 51 ae ae".into(), false),
        (format!("51 21K 21{} 52 ae", "05".repeat(33)), false),
        ("6a 21K 4cff".into(), false),
    ] {
        let payment = transaction(TxIn::default(), script(&text));
        for (update, spend_matches) in
            [(Update::None, false), (Update::All, true), (Update::PubkeyOnly, is_bare)]
        {
            let mut filter = watching(&PUBKEY, update);
            assert!(filter.match_transaction(&payment), "{text}");
            assert_eq!(
                filter.match_transaction(&spend_of(&payment)),
                spend_matches,
                "{text}, {update:?}"
            );
        }
    }
}

#[test]
fn a_hit_on_the_txid_still_updates_the_filter() {
    let payment = transaction(TxIn::default(), script("21K ac"));
    let mut filter = watching(payment.compute_txid().as_byte_array(), Update::All);
    assert!(filter.match_transaction(&payment) && !filter.match_transaction(&spend_of(&payment)));
    filter.insert(&PUBKEY);
    assert!(filter.match_transaction(&payment) && filter.match_transaction(&spend_of(&payment)));
}

#[test]
fn input_scripts_match_but_witnesses_and_empty_or_broken_pushes_do_not() {
    let mut filter = watching(&PUBKEY, Update::All);
    filter.insert(b"");
    let before = filter.clone();
    let mut matches =
        |input| filter.match_transaction(&transaction(input, script("00 4c00 4cff 21K")));
    assert!(matches(TxIn { script_sig: script("00 21K"), ..TxIn::default() }));
    assert!(!matches(TxIn { witness: Witness::from_slice(&[PUBKEY]), ..TxIn::default() }));
    assert_eq!(filter, before);
}

#[test]
fn a_merkle_block_proves_the_matches() -> Outcome {
    let mut block = bitcoin::constants::genesis_block(Network::Regtest);
    let payment = transaction(TxIn::default(), script("21K ac"));
    block.txdata.extend([
        payment.clone(),
        transaction(TxIn::default(), script("")),
        spend_of(&payment),
    ]);
    block.header.merkle_root = block.compute_merkle_root().unwrap();

    let (proof, matched) = watching(&PUBKEY, Update::All).match_block(&block)?;
    let mut indices = Vec::new();
    proof.extract_matches(&mut Vec::new(), &mut indices)?;
    assert_eq!((indices, matched), (vec![1, 3], vec![&block.txdata[1], &block.txdata[3]]));

    block.txdata.clear();
    assert!(watching(&PUBKEY, Update::All).match_block(&block).is_err());
    Ok(())
}

#[test]
fn messages_are_those_of_the_bitcoin_crate_within_the_limits() -> Outcome {
    let mut filter = watching(&PUBKEY, Update::PubkeyOnly);
    let message = FilterLoad::from(&filter);
    assert_eq!(serialize(&message), filter.to_bytes());
    assert_eq!(Bip37Filter::try_from(&message)?, filter);
    assert!(Bip37Filter::try_from(&FilterLoad { hash_funcs: 51, ..message.clone() }).is_err());
    assert!(Bip37Filter::try_from(&FilterLoad { filter: vec![0; 36_001], ..message }).is_err());

    for len in [0, 252, 253, 520] {
        let data = vec![9; len];
        assert_eq!(filteradd(&data)?, serialize(&FilterAdd { data: data.clone() }));
        filter.apply_filteradd(&filteradd(&data)?)?;
        assert!(filter.contains(&data));
    }
    assert!(filteradd(&[9; 521]).is_err());
    let (before, too_long) = (filter.clone(), serialize(&FilterAdd { data: vec![9; 521] }));
    for payload in [&too_long[..], &[], &[2, 9], &[1, 9, 9], &[0xfd, 1, 0, 9], &[0xff; 9]] {
        assert!(filter.apply_filteradd(payload).is_err());
    }
    assert_eq!(filter, before);
    Ok(())
}

#[test]
fn no_bytes_or_no_hashes_match_everything_and_new_never_chooses_them() -> Outcome {
    for (bytes, k) in [(0, 5), (5, 0)] {
        let empty = Bip37Filter::with_shape(Shape { bytes, k, tweak: 0, flags: 0xff })?;
        let mut filter = Bip37Filter::from_bytes(&empty.to_bytes())?;
        filter.insert_batch(&["a"; 10]);
        assert!(filter == empty && filter.contains("b") && filter.current_rate() == 1.0);
        assert!(filter.match_transaction(&transaction(TxIn::default(), script(""))));
    }
    assert_eq!(Shape::as_bitcoin_core(1, 0.1)?.bytes, 0);
    assert!(!Bip37Filter::new(1, 0.1, 0, Update::None)?.contains("b"));
    assert_eq!(Shape::as_bitcoin_core(1_000_000, 0.01)?.k, 0);
    assert_eq!(
        Shape::new(1_000_000, 0.01).unwrap_err().to_string(),
        "a rate of 0.01 is out of reach for 1000000 keys: a BIP37 filter has at most 36000 bytes, \
         which gives 8.71e-1"
    );
    Ok(())
}
