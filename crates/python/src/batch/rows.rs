//! The columns of a frame, joined row by row.

use super::chunk::{Chunk, Sink};
use crate::error::OrRaise;
use arrow_array::ArrayRef;
use pyo3::prelude::*;
use std::sync::Arc;

/// Feeds `sink` the tuples of `parts`, each of which is one column in pieces.
pub fn join(mut parts: Vec<Vec<ArrayRef>>, sink: Sink) -> PyResult<()> {
    parts.iter_mut().for_each(|pieces| pieces.reverse());
    // The parts may be cut at different rows, so each step goes to the nearest cut.
    let next_len = |pieces: &Vec<ArrayRef>| pieces.last().map(|piece| piece.len());
    while let Some(len) = parts.iter().map(next_len).min().flatten() {
        let take = |pieces: &mut Vec<ArrayRef>| {
            let piece = pieces.pop()?;
            if piece.len() > len {
                pieces.push(piece.slice(len, piece.len() - len));
            }
            Some(piece.slice(0, len))
        };
        let columns: Vec<_> = parts.iter_mut().filter_map(take).collect();
        sink(Chunk::Column(Arc::new(bloomline_arrow::tuple(&columns).or_raise()?)))?;
    }
    Ok(())
}
