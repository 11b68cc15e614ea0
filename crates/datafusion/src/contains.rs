//! `bloom_contains(filter, key)`.

use crate::cache::Cache;
use crate::error::{check_key_type, in_function};
use bloomline_arrow::{may_join, with_field};
use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, BooleanBufferBuilder, UInt64Array,
};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::utils::take_function_args;
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlanBuilder, ScalarFunctionArgs, ScalarUDFImpl, Signature,
    Subquery, Volatility, cast,
};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

const NAME: &str = "bloom_contains";

/// `bloom_contains(filter, key)`: whether a stored filter of any kind may hold the key. It is null
/// if either is. A key that could match the filter's keys only through a cast is an error: see
/// [`may_join`].
///
/// ```
/// use bloomline_datafusion::BloomContains;
/// use datafusion::logical_expr::{ScalarUDF, col, lit};
///
/// let stored = bloomline::BloomFilter::new(1000, 0.01)?.to_bytes();
/// let predicate = ScalarUDF::from(BloomContains::default()).call(vec![lit(stored), col("id")]);
/// assert_eq!(predicate.column_refs().len(), 1);
/// # Ok::<(), bloomline::Error>(())
/// ```
#[derive(Debug)]
pub struct BloomContains {
    signature: Signature,
    /// This copy serves one call in one plan, so its cache is freed with the plan.
    is_planned: bool,
    cache: Cache,
}

impl Default for BloomContains {
    fn default() -> Self {
        let signature = Signature::user_defined(Volatility::Immutable);
        Self { signature, is_planned: false, cache: Cache::default() }
    }
}

/// A cache changes no answer.
impl PartialEq for BloomContains {
    fn eq(&self, other: &Self) -> bool {
        self.is_planned == other.is_planned
    }
}

impl Eq for BloomContains {}

impl Hash for BloomContains {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.is_planned.hash(state);
    }
}

impl ScalarUDFImpl for BloomContains {
    fn name(&self) -> &str {
        NAME
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, arguments: &[DataType]) -> Result<Vec<DataType>> {
        let [filter, key] = take_function_args(NAME, arguments)?;
        check_key_type(NAME, key)?;
        let is_bytes = |data_type: &DataType| data_type.is_binary() || data_type.is_null();
        match filter {
            DataType::Dictionary(_, values) if is_bytes(values) => {}
            _ if is_bytes(filter) || *filter == shared_type() => {}
            _ => return plan_err!("{NAME}: the filter must be binary, but is {filter}"),
        }
        // A cast around the filter would hide it from `share`.
        Ok(arguments.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn simplify(&self, arguments: Vec<Expr>, info: &SimplifyContext) -> Result<ExprSimplifyResult> {
        let [filter, key] = take_function_args(NAME, arguments)?;
        let needs_sharing =
            is_cloned_for_each_batch(&filter) && info.get_data_type(&filter)? != shared_type();
        if self.is_planned && !needs_sharing {
            return Ok(ExprSimplifyResult::Original(vec![filter, key]));
        }
        let filter = if needs_sharing { share(filter)? } else { filter };
        let planned = Arc::new(Self { is_planned: true, ..Self::default() }.into());
        let call = ScalarFunction::new_udf(planned, vec![filter, key]);
        Ok(ExprSimplifyResult::Simplified(Expr::ScalarFunction(call)))
    }

    fn invoke_with_args(&self, arguments: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_scalar =
            arguments.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        let rows = if is_scalar { 1 } else { arguments.number_rows };
        let [filter, key] = take_function_args(NAME, arguments.args)?;
        let keys = key.into_array(rows)?;
        let key_field = &arguments.arg_fields[1];
        let filters = match filter {
            // `to_array` would copy the list.
            ColumnarValue::Scalar(ScalarValue::FixedSizeList(shared)) => views(&*shared)?,
            other => views(&other.into_array(1)?)?,
        };
        let found = match filters.len() {
            1 if filters.is_valid(0) => self.probe(filters.value(0), keys, key_field)?,
            1 => BooleanArray::new_null(rows),
            _ => self.probe_row_by_row(&filters, &keys, key_field)?,
        };
        Ok(if is_scalar {
            ColumnarValue::Scalar(ScalarValue::try_from_array(&found, 0)?)
        } else {
            ColumnarValue::Array(Arc::new(found))
        })
    }
}

impl BloomContains {
    fn probe(&self, stored: &[u8], keys: ArrayRef, field: &Field) -> Result<BooleanArray> {
        let filter = self.cache.open(stored).map_err(in_function(NAME))?;
        let found =
            may_join(&filter, &with_field(keys.clone(), field)).map_err(in_function(NAME))?;
        // A struct with a null field is in no filter, yet DataFusion can join it to its like.
        Ok(match found.nulls() {
            Some(nulls) if nulls.null_count() > keys.logical_null_count() => {
                BooleanArray::new(found.values() | &!nulls.inner(), keys.logical_nulls())
            }
            _ => found,
        })
    }

    /// Each row has its own filter. Rows that share one are probed together.
    fn probe_row_by_row(
        &self,
        filters: &BinaryViewArray,
        keys: &dyn Array,
        field: &Field,
    ) -> Result<BooleanArray> {
        // Within one array, equal views are equal bytes.
        let mut groups = HashMap::<u128, Vec<u64>>::new();
        for row in (0..filters.len()).filter(|&row| filters.is_valid(row)) {
            groups.entry(filters.views()[row]).or_default().push(row as u64);
        }
        let mut found = BooleanBufferBuilder::new(keys.len());
        found.append_n(keys.len(), false);
        for rows in groups.into_values().map(UInt64Array::from) {
            let row = |index| rows.value(index) as usize;
            let hits =
                self.probe(filters.value(row(0)), compute::take(keys, &rows, None)?, field)?;
            hits.values().set_indices().for_each(|index| found.set_bit(row(index), true));
        }
        let nulls = NullBuffer::union(filters.nulls(), keys.logical_nulls().as_ref());
        Ok(BooleanArray::new(found.finish(), nulls))
    }
}

/// DataFusion clones a scalar for every batch: all the bytes of a binary, but only the pointer to a
/// list. So a filter travels as the one item of a list.
fn shared_type() -> DataType {
    DataType::new_fixed_size_list(DataType::BinaryView, 1, true)
}

fn is_cloned_for_each_batch(filter: &Expr) -> bool {
    match filter {
        Expr::Literal(..) => true,
        Expr::ScalarSubquery(subquery) => subquery.outer_ref_columns.is_empty(),
        _ => false,
    }
}

/// Makes a constant filter of [`shared_type`], at the point where it is computed once.
fn share(filter: Expr) -> Result<Expr> {
    let Expr::ScalarSubquery(subquery) = filter else {
        // The optimizer folds this into a new literal.
        return Ok(cast(filter, shared_type()));
    };
    let column = Expr::from(subquery.subquery.schema().qualified_field(0));
    let plan = LogicalPlanBuilder::from(subquery.subquery)
        .project([cast(column, shared_type()).alias("shared_filter")])?
        .build()?;
    Ok(Expr::ScalarSubquery(Subquery { subquery: Arc::new(plan), ..subquery }))
}

/// Each row's stored filter.
fn views(filters: &dyn Array) -> Result<BinaryViewArray> {
    let filters = filters.as_fixed_size_list_opt().map_or(filters, |shared| shared.values());
    Ok(compute::cast(filters, &DataType::BinaryView)?.as_binary_view().clone())
}
