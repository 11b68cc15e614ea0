//! Batches of Python objects.

use super::chunk::{BRIEF, Encoder, Sink};
use pyo3::prelude::*;
use pyo3::types::PyList;

pub fn read(batch: &Bound<PyAny>, encoder: &mut impl Encoder, sink: Sink) -> PyResult<()> {
    match batch.cast_exact::<PyList>() {
        Ok(list) => read_list(list, encoder, sink),
        Err(_) => read_each(batch.try_iter()?, encoder, sink),
    }
}

fn read_list(list: &Bound<PyList>, encoder: &mut impl Encoder, sink: Sink) -> PyResult<()> {
    let mut done = 0;
    while let Some(run) = encoder.plain_run(list, done)? {
        let is_short = run.len() < BRIEF;
        done += run.len();
        sink(run)?;
        if done >= list.len() {
            return Ok(());
        } else if is_short {
            break;
        }
    }
    let mut rest = list.iter();
    if done > 0 {
        rest.nth(done - 1);
    }
    read_each(rest.map(Ok), encoder, sink)
}

fn read_each<'py>(
    mut keys: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    encoder: &mut impl Encoder,
    sink: Sink,
) -> PyResult<()> {
    loop {
        let pushed = push_some(&mut keys, encoder);
        let chunk = encoder.finish();
        let is_last = chunk.len() < BRIEF;
        // Even after an error, since an iterator cannot give these keys again.
        sink(chunk)?;
        if pushed.is_err() || is_last {
            return pushed;
        }
    }
}

#[inline(always)]
fn push_some<'py>(
    keys: &mut impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    encoder: &mut impl Encoder,
) -> PyResult<()> {
    encoder.reserve(keys.size_hint().0.min(BRIEF))?;
    for key in keys.take(BRIEF) {
        encoder.push(&key?)?;
    }
    Ok(())
}
