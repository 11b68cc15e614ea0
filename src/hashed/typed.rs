//! Hashing lines that are each one key of a known type, at batch speed.

use crate::key::{Key, KeyType, Reading, parse};
use crate::simd::Cpu;
use core::net::Ipv6Addr;

/// The lines that are hashed side by side.
pub(super) const RUN: usize = 64;

/// Hashes lines up to the first that is not of the type, and says how many.
pub(super) fn hash_lines(
    key_type: KeyType,
    reading: Reading,
    lines: &[&[u8]],
    hashes: &mut [u64],
) -> usize {
    match key_type {
        KeyType::Text => {
            Key::hash_all(lines, reading, Cpu::best(), hashes);
            lines.len()
        }
        KeyType::Hex => hash_hex_lines(reading, lines, hashes),
        KeyType::Ip => hash_ip_lines(reading, lines, hashes),
        KeyType::Int32 => hash_each(lines, hashes, |line| parse::int32(line).map(|it| it as u64)),
        KeyType::Int64 => {
            hash_each(lines, hashes, |line| parse::int64(line).map(i64::cast_unsigned))
        }
        _ => hash_each(lines, hashes, |line| reading.parse(key_type, line)),
    }
}

#[inline(always)]
fn hash_each(lines: &[&[u8]], hashes: &mut [u64], hash: impl Fn(&[u8]) -> Option<u64>) -> usize {
    let parsed = lines.iter().map_while(|line| hash(line));
    hashes.iter_mut().zip(parsed).map(|(slot, hash)| *slot = hash).count()
}

/// Reads a run before hashing it, as for hex.
fn hash_ip_lines(reading: Reading, lines: &[&[u8]], hashes: &mut [u64]) -> usize {
    let (mut addresses, mut done) = ([Ipv6Addr::UNSPECIFIED; RUN], 0);
    loop {
        let count = Cpu::best().vectorize(
            #[inline(always)]
            || parse::mapped_ips(&lines[done..], &mut addresses),
        );
        Key::hash_all(&addresses[..count], reading, Cpu::best(), &mut hashes[done..][..count]);
        done += count;
        if count < RUN {
            return done;
        }
    }
}

/// Decodes a run before hashing it, since a load that spans two fresh stores stalls.
fn hash_hex_lines(reading: Reading, lines: &[&[u8]], hashes: &mut [u64]) -> usize {
    let (mut buffers, mut done) = ([[0; parse::DIGEST_BYTES]; RUN], 0);
    while done < lines.len() {
        let (mut digests, mut count) = ([&[][..]; RUN], 0);
        for (line, buffer) in lines[done..].iter().zip(&mut buffers) {
            let Some(digest) = parse::digest(line, buffer) else { break };
            (digests[count], count) = (digest, count + 1);
        }
        Key::hash_all(&digests[..count], reading, Cpu::best(), &mut hashes[done..][..count]);
        done += count;
        if count == 0 {
            let Some(hash) = reading.parse(KeyType::Hex, lines[done]) else { break };
            (hashes[done], done) = (hash, done + 1);
        }
    }
    done
}
