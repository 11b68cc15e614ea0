//! Both ends of simplified payment verification (SPV) with BIP37.
//!
//! A wallet sends a filter. The node matches a block against it, and returns a merkle block and the
//! matched transactions. The wallet checks them against the header that it already has.
//!
//! `cargo run --example spv --features bitcoin`

use bitcoin::consensus::{deserialize, serialize};
use bitcoin::constants::genesis_block;
use bitcoin::hashes::Hash;
use bitcoin::{
    Amount, Block, BlockHash, MerkleBlock, Network, OutPoint, PubkeyHash, ScriptBuf, Transaction,
    TxIn, TxOut, absolute, block, transaction,
};
use bloomline::compat::bip37::{Bip37Filter, Update};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The payloads of a `merkleblock` message, and of the `tx` messages that follow it.
struct Reply {
    merkle_block: Vec<u8>,
    transactions: Vec<Vec<u8>>,
}

struct Wallet {
    address: PubkeyHash,
    coins: Vec<(OutPoint, Amount)>,
}

impl Wallet {
    /// The node learns from this which addresses are likely ours.
    fn filterload(&self) -> Result<Vec<u8>> {
        // `Update::All` has the node watch each coin that we get, so we also hear when it is spent.
        let mut filter = Bip37Filter::new(10, 0.0001, rand::random(), Update::All)?;
        filter.insert(self.address.as_byte_array());
        Ok(filter.to_bytes())
    }

    /// `expected` comes from the wallet's own chain of headers. A reply proves that its transactions
    /// are in that block, but not that the node left none out.
    fn receive(&mut self, expected: BlockHash, reply: &Reply) -> Result<()> {
        let proof: MerkleBlock = deserialize(&reply.merkle_block)?;
        if proof.header.validate_pow(proof.header.target())? != expected {
            return Err("the proof is for another block".into());
        }
        let mut proven = Vec::new();
        proof.extract_matches(&mut proven, &mut Vec::new())?;
        let transactions = reply.transactions.iter().map(|payload| Ok(deserialize(payload)?));
        let transactions: Vec<Transaction> = transactions.collect::<Result<_>>()?;
        if !transactions.iter().map(Transaction::compute_txid).eq(proven) {
            return Err("the transactions are not the ones proven".into());
        }
        transactions.iter().for_each(|transaction| self.apply(transaction));
        Ok(())
    }

    /// A false positive changes nothing.
    fn apply(&mut self, transaction: &Transaction) {
        for input in &transaction.input {
            self.coins.retain(|(coin, _)| *coin != input.previous_output);
        }
        for (vout, output) in (0..).zip(&transaction.output) {
            if output.script_pubkey == ScriptBuf::new_p2pkh(&self.address) {
                self.coins.push((OutPoint::new(transaction.compute_txid(), vout), output.value));
            }
        }
    }

    fn balance(&self) -> Amount {
        self.coins.iter().map(|&(_, value)| value).sum()
    }
}

fn node(filterload: &[u8], block: &Block) -> Result<Reply> {
    let (proof, matched) = Bip37Filter::from_bytes(filterload)?.match_block(block)?;
    let transactions = matched.into_iter().map(serialize).collect();
    Ok(Reply { merkle_block: serialize(&proof), transactions })
}

fn payment(coin: OutPoint, to: PubkeyHash, satoshis: u64) -> Transaction {
    let script_pubkey = ScriptBuf::new_p2pkh(&to);
    Transaction {
        version: transaction::Version::TWO,
        lock_time: absolute::LockTime::ZERO,
        input: vec![TxIn { previous_output: coin, ..TxIn::default() }],
        output: vec![TxOut { value: Amount::from_sat(satoshis), script_pubkey }],
    }
}

/// Among 500 payments to strangers, two go to `address`, and the first of those is spent again.
fn mine_block(address: PubkeyHash) -> Block {
    let genesis = genesis_block(Network::Regtest);
    let stranger = |index: u32| PubkeyHash::hash(&index.to_le_bytes());
    let coin = |index| OutPoint::new(genesis.txdata[0].compute_txid(), index);
    let mut txdata: Vec<_> =
        (0..500).map(|index| payment(coin(index), stranger(index), 1000)).collect();
    txdata[100] = payment(coin(100), address, 50_000);
    txdata[200] = payment(coin(200), address, 20_000);
    txdata[300] = payment(OutPoint::new(txdata[100].compute_txid(), 0), stranger(300), 49_000);

    let header = block::Header { prev_blockhash: genesis.block_hash(), ..genesis.header };
    let mut block = Block { header, txdata };
    block.header.merkle_root = block.compute_merkle_root().expect("there are transactions");
    while block.header.validate_pow(block.header.target()).is_err() {
        block.header.nonce += 1;
    }
    block
}

fn main() -> Result<()> {
    let mut wallet = Wallet { address: PubkeyHash::hash(b"a public key"), coins: Vec::new() };
    let block = mine_block(wallet.address);

    let filterload = wallet.filterload()?;
    println!("wallet: sent a filter of {} bytes", filterload.len());

    let mut reply = node(&filterload, &block)?;
    println!("node: {} of {} transactions match", reply.transactions.len(), block.txdata.len());

    wallet.receive(block.block_hash(), &reply)?;
    println!("wallet: the proof holds, and the balance is {}", wallet.balance());
    assert_eq!(wallet.balance(), Amount::from_sat(20_000));

    reply.transactions[0] = serialize(&payment(OutPoint::null(), wallet.address, 1_000_000));
    let refusal = wallet.receive(block.block_hash(), &reply).expect_err("a forgery must fail");
    println!("wallet: refused a forged payment: {refusal}");
    Ok(())
}

#[test]
fn the_wallet_sees_its_payments_and_their_spends() -> Result<()> {
    main()
}
