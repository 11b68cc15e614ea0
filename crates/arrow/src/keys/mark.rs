//! What a field says of its column, beyond its type.
//!
//! A struct of one part is that part. So a column is marked by making it the one field of a struct,
//! and the mark goes wherever the array does.

use arrow_array::{ArrayRef, StructArray};
use arrow_schema::Field;
use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use bloomline::Kinds;

const UUID: &str = "arrow.uuid";
const HASHES: &str = "bloomline.hashes";
const NULLS_AS_KEYS: &str = "bloomline.nulls_as_keys";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    Uuid,
    /// The numbers are the hashes of keys of these kinds.
    Hashes(Kinds),
    NullsAsKeys,
}

impl Mark {
    pub fn of(field: &Field) -> Option<Self> {
        match field.extension_type_name()? {
            UUID => Some(Self::Uuid),
            HASHES => {
                let bits = field.extension_type_metadata().and_then(|bits| bits.parse().ok());
                Some(Self::Hashes(bits.and_then(Kinds::from_bits).unwrap_or(Kinds::UNKNOWN)))
            }
            NULLS_AS_KEYS => Some(Self::NullsAsKeys),
            _ => None,
        }
    }

    pub fn put_on(self, column: ArrayRef) -> StructArray {
        let (name, metadata) = match self {
            Self::Uuid => (UUID, String::new()),
            Self::Hashes(kinds) => (HASHES, kinds.to_bits().to_string()),
            Self::NullsAsKeys => (NULLS_AS_KEYS, String::new()),
        };
        let field = Field::new("key", column.data_type().clone(), true).with_metadata([
            (EXTENSION_TYPE_NAME_KEY, name),
            (EXTENSION_TYPE_METADATA_KEY, &metadata),
        ]);
        StructArray::new([field.into()].into(), vec![column], None)
    }
}
