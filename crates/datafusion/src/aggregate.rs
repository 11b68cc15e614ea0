//! `bloom_agg(key [, rate])`.

use crate::error::{check_key_type, in_function};
use bloomline::{BloomFilter, BloomView, Collector, Insert, Kinds};
use bloomline_arrow::{insert, join_metadata, with_field};
use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, UInt32Type, UInt64Type};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{Result, ScalarValue, plan_err, resources_err};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion::logical_expr::{
    Accumulator, AggregateUDFImpl, ColumnarValue, DistinctHandling, Signature, Volatility,
};
use std::sync::Arc;

const NAME: &str = "bloom_agg";

const DEFAULT_MAX_BYTES: u64 = 256 << 20;

/// A filter takes up to two thirds of the cap, and a `BinaryView` value holds under 2 GiB.
const LARGEST_MAX_BYTES: u64 = 2 << 30;

/// `bloom_agg(key [, rate])`: a filter that is sized for the group's distinct keys, as a
/// `BinaryView` in the stored format. Null keys are skipped, and no keys make an empty filter.
///
/// ```
/// use bloomline_datafusion::BloomAgg;
///
/// let context = datafusion::prelude::SessionContext::new();
/// context.register_udaf(BloomAgg::with_max_bytes(32 << 20)?.into());
/// # Ok::<(), datafusion::error::DataFusionError>(())
/// ```
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct BloomAgg {
    signature: Signature,
    cap: Cap,
}

/// The most memory that one group's state takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Cap {
    bytes: u64,
    /// Only a cap that the caller chose may raise the rate.
    is_chosen: bool,
}

impl Default for BloomAgg {
    fn default() -> Self {
        let signature = Signature::user_defined(Volatility::Immutable);
        Self { signature, cap: Cap { bytes: DEFAULT_MAX_BYTES, is_chosen: false } }
    }
}

impl BloomAgg {
    /// Caps the state of each group in each partition. Keys that outgrow this cap raise the
    /// filter's rate, and none is lost. Outgrowing the default cap, 256 MiB, is an error.
    ///
    /// # Errors
    /// If the cap is too small for any filter, or above 2 GiB.
    pub fn with_max_bytes(max_bytes: u64) -> Result<Self> {
        if max_bytes > LARGEST_MAX_BYTES {
            return plan_err!(
                "{NAME}: the memory cap is {max_bytes} bytes, but must be at most {LARGEST_MAX_BYTES}"
            );
        }
        BloomFilter::builder().max_bytes(max_bytes).collector().map_err(in_function(NAME))?;
        Ok(Self { cap: Cap { bytes: max_bytes, is_chosen: true }, ..Self::default() })
    }
}

impl AggregateUDFImpl for BloomAgg {
    fn name(&self) -> &str {
        NAME
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, arguments: &[DataType]) -> Result<Vec<DataType>> {
        let coerced = match arguments {
            [key] => vec![key.clone()],
            [key, rate] if rate.is_numeric() || rate.is_null() => {
                vec![key.clone(), DataType::Float64]
            }
            [_, rate] => return plan_err!("{NAME}: the rate must be a number, but is {rate}"),
            _ => return plan_err!("{NAME} takes a key and an optional rate"),
        };
        check_key_type(NAME, &coerced[0])?;
        Ok(coerced)
    }

    /// A join repeats a view without copying the filter behind it.
    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::BinaryView)
    }

    fn state_fields(&self, arguments: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let field = |part, data_type| {
            Arc::new(Field::new(format_state_name(arguments.name, part), data_type, true))
        };
        Ok(vec![
            field("hashes", DataType::new_large_list(DataType::UInt64, true)),
            field("filter", DataType::LargeBinary),
            field("kinds", DataType::UInt32),
        ])
    }

    fn accumulator(&self, arguments: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let mut builder = BloomFilter::builder().max_bytes(self.cap.bytes);
        if let Some(rate) = arguments.exprs.get(1) {
            let no_rows = RecordBatch::new_empty(Arc::new(arguments.schema.clone()));
            let ColumnarValue::Scalar(ScalarValue::Float64(Some(rate))) =
                rate.evaluate(&no_rows)?
            else {
                return plan_err!("{NAME}: the rate must be a constant that is not null");
            };
            builder = builder.rate(rate);
        }
        let collector = builder.collector().map_err(in_function(NAME))?;
        Ok(Box::new(Group { collector, cap: self.cap, key: arguments.expr_fields[0].clone() }))
    }

    /// The result for an empty window frame, and for a correlated subquery that matches no row.
    fn default_value(&self, _: &DataType) -> Result<ScalarValue> {
        let empty = BloomFilter::builder().capacity(0).build().map_err(in_function(NAME))?;
        Ok(ScalarValue::BinaryView(Some(empty.to_bytes())))
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn distinct_handling(&self) -> DistinctHandling {
        DistinctHandling::Insensitive
    }
}

#[derive(Debug)]
struct Group {
    collector: Collector,
    cap: Cap,
    key: FieldRef,
}

impl Accumulator for Group {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        insert(&mut self.collector, &with_field(arguments[0].clone(), &self.key))
            .map_err(in_function(NAME))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let (hashes, filter) = self.collector.state();
        let hashes = UInt64Array::from_iter_values(hashes.iter().map(|hash| hash.to_raw()));
        Ok(vec![
            SingleRowListArrayBuilder::new(Arc::new(hashes)).build_large_list_scalar(),
            ScalarValue::LargeBinary(filter.map(BloomFilter::to_bytes)),
            ScalarValue::UInt32(Some(self.collector.key_rules().kinds().to_bits())),
        ])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for stored in states[1].as_binary::<i64>().iter().flatten() {
            let filter = BloomView::from_bytes(stored).map_err(in_function(NAME))?;
            self.collector.insert_filter(&filter).map_err(in_function(NAME))?;
        }
        let kinds = states[2].as_primitive::<UInt32Type>();
        for (hashes, kinds) in states[0].as_list::<i64>().iter().zip(kinds) {
            let Some(hashes) = hashes else { continue };
            let hashes = bytemuck::cast_slice(hashes.as_primitive::<UInt64Type>().values());
            let kinds = kinds.and_then(Kinds::from_bits).unwrap_or(Kinds::UNKNOWN);
            self.collector.insert_hashes(hashes, kinds, None).map_err(in_function(NAME))?;
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        // A window goes on adding keys after each result.
        let mut collected = self.collector.clone().finish().map_err(in_function(NAME))?;
        if collected.capped && !self.cap.is_chosen {
            return resources_err!(
                "{NAME}: a group's keys need more than the cap of {} bytes at this rate: pass a \
                 higher rate, or register BloomAgg::with_max_bytes",
                self.cap.bytes
            );
        }
        let metadata = join_metadata(self.key.data_type());
        collected.filter.set_metadata(&metadata).map_err(in_function(NAME))?;
        Ok(ScalarValue::BinaryView(Some(collected.filter.to_bytes())))
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.collector.size_in_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The real default would take 140 million keys.
    #[test]
    fn outgrowing_the_default_cap_is_an_error() {
        let cap = Cap { bytes: 1024, ..BloomAgg::default().cap };
        let collector = BloomFilter::builder().max_bytes(cap.bytes).collector().unwrap();
        let mut group =
            Group { collector, cap, key: Field::new("k", DataType::UInt64, false).into() };
        let mut add = |keys| {
            group.update_batch(&[Arc::new(UInt64Array::from_iter_values(keys))]).unwrap();
            group.evaluate()
        };
        assert!(add(0..200).is_ok());
        let error = add(200..2000).unwrap_err().to_string();
        assert!(error.contains("cap of 1024 bytes") && error.contains("with_max_bytes"), "{error}");
    }
}
