//! The values at a path in a line of JSON.

use crate::report::quoted;
use bumpalo::Bump;
use jiter::{Jiter, JiterError, Peek};

/// Arrays within arrays cost stack, and no log has this many.
const MAX_DEPTH: usize = 64;

/// Hands `each` the text of every value at `path`. A number keeps its digits, and null is no value.
pub fn values<'a>(
    line: &'a [u8],
    path: &str,
    arena: &'a Bump,
    each: impl FnMut(&'a [u8]),
) -> Result<(), String> {
    // Python's logs have NaN.
    let mut walk = Walk { parser: Jiter::new(line).with_allow_inf_nan(), arena, each };
    walk.line(path.as_bytes()).map_err(|fault| match fault {
        Fault::Object => format!("{path} is an object, so name one of its fields"),
        Fault::Depth => format!("arrays are nested more than {MAX_DEPTH} deep"),
        Fault::Syntax(_) if str::from_utf8(line).is_err() => {
            "the line is not UTF-8: give its --encoding".into()
        }
        Fault::Syntax(error) => format!(
            "{} is not one JSON value ({} at byte {}); `jq -c` puts each on one line",
            quoted(line),
            error.error_type,
            error.index
        ),
    })
}

enum Fault {
    Syntax(Box<JiterError>),
    Object,
    Depth,
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self::Syntax(error.into())
    }
}

struct Walk<'a, F> {
    parser: Jiter<'a>,
    arena: &'a Bump,
    each: F,
}

impl<'a, F: FnMut(&'a [u8])> Walk<'a, F> {
    fn line(&mut self, path: &[u8]) -> Result<(), Fault> {
        let next = self.parser.peek()?;
        self.value(next, path, 0)?;
        Ok(self.parser.finish()?)
    }

    /// Follows what is left of the path, and skips all else without building it.
    fn value(&mut self, next: Peek, path: &[u8], depth: usize) -> Result<(), Fault> {
        match (next, path) {
            (Peek::Array, _) if depth == MAX_DEPTH => return Err(Fault::Depth),
            (Peek::Array, _) => {
                let mut item = self.parser.known_array()?;
                while let Some(next) = item {
                    self.value(next, path, depth + 1)?;
                    item = self.parser.array_step()?;
                }
            }
            (Peek::Object, []) => return Err(Fault::Object),
            (Peek::Object, _) => {
                let step = |name: &str| after(name.as_bytes(), path);
                let mut field = self.parser.known_object()?.map(step);
                while let Some(rest) = field {
                    let next = self.parser.peek()?;
                    match rest {
                        Some(rest) => self.value(next, rest, depth)?,
                        None => self.parser.known_skip(next)?,
                    }
                    field = self.parser.next_key()?.map(step);
                }
            }
            (Peek::Null, _) | (_, [_, ..]) => self.parser.known_skip(next)?,
            (Peek::String, []) => {
                (self.each)(self.arena.alloc_slice_copy(self.parser.known_str()?.as_bytes()));
            }
            (_, []) => {
                let start = self.parser.current_index();
                self.parser.known_skip(next)?;
                (self.each)(self.parser.slice_to_current(start));
            }
        }
        Ok(())
    }
}

/// The rest of a path that leads through this field. Its name may hold dots, as `id.orig_h` does.
#[inline]
fn after<'a>(name: &[u8], path: &'a [u8]) -> Option<&'a [u8]> {
    match path.split_at_checked(name.len())? {
        (start, rest @ [] | [b'.', rest @ ..]) if start == name => Some(rest),
        _ => None,
    }
}
