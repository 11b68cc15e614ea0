//! `rust_peer build|query FILTER < KEYS`, where each line is `int`, `float` or `text`, a space and
//! the key. `query` prints 1 or 0 for each.

use bloomline::{AnyFilter, BloomFilter, KeyHash};
use std::error::Error;

fn key(line: String) -> Result<KeyHash, Box<dyn Error>> {
    Ok(match line.split_once(' ') {
        Some(("int", digits)) => KeyHash::of(&digits.parse::<i128>()?),
        Some(("float", digits)) => KeyHash::of(&digits.parse::<f64>()?),
        Some(("text", text)) => KeyHash::of(text),
        _ => return Err(format!("not a key: {line}").into()),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let keys = std::io::stdin().lines().map(|line| key(line?)).collect::<Result<Vec<_>, _>>()?;
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, path] if verb == "build" => {
            let mut filter = BloomFilter::new(keys.len(), 0.01)?;
            filter.insert_batch(&keys);
            filter.save(path)?;
        }
        [verb, path] if verb == "query" => {
            let found = AnyFilter::load(path)?.contains_batch(&keys);
            println!("{}", String::from_iter(found.iter().map(|&hit| if hit { '1' } else { '0' })));
        }
        _ => return Err("usage: rust_peer build|query FILTER < KEYS".into()),
    }
    Ok(())
}
