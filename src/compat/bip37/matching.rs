//! Matching transactions and blocks as Bitcoin Core does, on the `bitcoin` crate's types.

use super::{Bip37Filter, Update};
use crate::error::{Error, Result};
use alloc::vec::Vec;
use bitcoin::hashes::Hash;
use bitcoin::merkle_tree::PartialMerkleTree;
use bitcoin::p2p::message_bloom::{BloomFlags, FilterLoad};
use bitcoin::script::Instruction;
use bitcoin::{Block, MerkleBlock, OutPoint, Script, Transaction, Txid};

impl Bip37Filter {
    /// Says whether a node would relay this transaction, as Core's `IsRelevantAndUpdate` does.
    ///
    /// It tests the txid, the data that each output's script pushes, and each input's outpoint and
    /// script, but no witness. It adds matched outputs as the filter's [`Update`] asks, so the order
    /// of transactions matters.
    pub fn match_transaction(&mut self, transaction: &Transaction) -> bool {
        self.match_with_txid(transaction, transaction.compute_txid())
    }

    /// Matches a block's transactions in order. Returns the `merkleblock` that proves which matched,
    /// and those transactions, which a node sends after it.
    ///
    /// # Errors
    /// If the block has no transactions.
    pub fn match_block<'a>(
        &mut self,
        block: &'a Block,
    ) -> Result<(MerkleBlock, Vec<&'a Transaction>)> {
        if block.txdata.is_empty() {
            return Err(Error::parameter("the block has no transactions, not even a coinbase"));
        }
        let txids: Vec<Txid> = block.txdata.iter().map(Transaction::compute_txid).collect();
        let transactions = block.txdata.iter().zip(&txids);
        let hits: Vec<bool> = transactions
            .map(|(transaction, &txid)| self.match_with_txid(transaction, txid))
            .collect();
        let proof =
            MerkleBlock { header: block.header, txn: PartialMerkleTree::from_txids(&txids, &hits) };
        let matched = block.txdata.iter().zip(hits).filter(|&(_, hit)| hit);
        Ok((proof, matched.map(|(transaction, _)| transaction).collect()))
    }

    /// Adds an outpoint, so that the transaction that spends it matches.
    pub fn insert_outpoint(&mut self, outpoint: OutPoint) -> bool {
        self.insert(&outpoint_key(outpoint))
    }

    fn match_with_txid(&mut self, transaction: &Transaction, txid: Txid) -> bool {
        // A hit on the txid does not end the search: the outputs may still update the filter.
        let mut found = self.contains(txid.as_byte_array());
        for (vout, output) in (0..).zip(&transaction.output) {
            let script = &output.script_pubkey;
            if self.matches_a_push(script) {
                found = true;
                if match self.shape().update() {
                    Update::None => false,
                    Update::All => true,
                    Update::PubkeyOnly => pays_to_pubkey(script) || is_bare_multisig(script),
                } {
                    self.insert_outpoint(OutPoint { txid, vout });
                }
            }
        }
        found
            || transaction.input.iter().any(|input| {
                self.contains(&outpoint_key(input.previous_output))
                    || self.matches_a_push(&input.script_sig)
            })
    }

    fn matches_a_push(&self, script: &Script) -> bool {
        script.instructions().map_while(|step| step.ok()).any(|step| {
            step.push_bytes().is_some_and(|data| !data.is_empty() && self.contains(data.as_bytes()))
        })
    }
}

fn outpoint_key(outpoint: OutPoint) -> [u8; 36] {
    let mut key = [0; 36];
    key[..32].copy_from_slice(outpoint.txid.as_byte_array());
    key[32..].copy_from_slice(&outpoint.vout.to_le_bytes());
    key
}

// The `bitcoin` crate's `is_p2pk` and `is_multisig` take any data for a key, and Core does not.

const OP_1: u8 = 0x51;
const OP_16: u8 = 0x60;
const OP_CHECKSIG: u8 = 0xac;
const OP_CHECKMULTISIG: u8 = 0xae;

fn is_pubkey(data: &[u8]) -> bool {
    matches!((data.len(), data.first()), (33, Some(2 | 3)) | (65, Some(4 | 6 | 7)))
}

fn pays_to_pubkey(script: &Script) -> bool {
    matches!(
        script.as_bytes(),
        [len, key @ .., OP_CHECKSIG] if usize::from(*len) == key.len() && is_pubkey(key)
    )
}

fn is_bare_multisig(script: &Script) -> bool {
    let Some((required, rest)) = split_key_count(script.as_bytes()) else {
        return false;
    };
    let (mut rest, mut keys) = (Script::from_bytes(rest).instructions(), 0);
    while matches!(rest.clone().next(), Some(Ok(Instruction::PushBytes(data))) if is_pubkey(data.as_bytes()))
    {
        rest.next();
        keys += 1;
    }
    required <= keys
        && split_key_count(rest.as_script().as_bytes()) == Some((keys, &[OP_CHECKMULTISIG]))
}

/// The number from 1 to 20 that a script starts with, in its shortest form, and what follows.
fn split_key_count(script: &[u8]) -> Option<(usize, &[u8])> {
    match script {
        [opcode @ OP_1..=OP_16, rest @ ..] => Some((usize::from(opcode - OP_1) + 1, rest)),
        [1, count @ 17..=20, rest @ ..] => Some((usize::from(*count), rest)),
        _ => None,
    }
}

impl From<&Bip37Filter> for FilterLoad {
    fn from(filter: &Bip37Filter) -> Self {
        let shape = filter.shape();
        let flags = match shape.update() {
            Update::None => BloomFlags::None,
            Update::All => BloomFlags::All,
            Update::PubkeyOnly => BloomFlags::PubkeyOnly,
        };
        Self { filter: filter.bitset().to_vec(), hash_funcs: shape.k, tweak: shape.tweak, flags }
    }
}

/// Fails for a message that is past BIP37's limits.
impl TryFrom<&FilterLoad> for Bip37Filter {
    type Error = Error;

    fn try_from(message: &FilterLoad) -> Result<Self> {
        Self::from_bytes(&bitcoin::consensus::serialize(message))
    }
}
