//! The Rust and Arrow sides of the tests between interfaces.
//!
//! `rust_peer rust|arrow build|query FILTER KIND [KEY_TYPE] < KEYS` reads a key of that kind from
//! each line. `query` prints 1 or 0 for each. A refused key ends it with the status 2.

use arrow_array::*;
use arrow_schema::{DataType, Field};
use bloomline::{AnyFilter, Decimal, Key, TimeSpan, Timestamp, UuidBytes};
use std::collections::HashMap;
use std::error::Error;
use std::net::IpAddr;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::Arc;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The same keys as Rust's values, and as a column if Arrow has a type for them.
struct Keys {
    values: Vec<Box<dyn Key>>,
    column: Option<ArrayRef>,
}

fn keys<T: Clone, K: Key + 'static>(
    parsed: Vec<T>,
    key: impl Fn(T) -> K,
    column: impl FnOnce(Vec<T>) -> Option<ArrayRef>,
) -> Keys {
    let values = parsed.iter().map(|value| Box::new(key(value.clone())) as _).collect();
    Keys { values, column: column(parsed) }
}

fn column<A: Array + From<Vec<T>> + 'static, T>(values: Vec<T>) -> Option<ArrayRef> {
    Some(Arc::new(A::from(values)))
}

fn parse<T: FromStr<Err: Error + 'static>>(lines: &[String]) -> Result<Vec<T>> {
    lines.iter().map(|line| Ok(line.parse()?)).collect()
}

fn uuid_column(ids: Vec<u128>) -> Option<ArrayRef> {
    let bytes = FixedSizeBinaryArray::try_from_iter(ids.iter().map(|id| id.to_be_bytes())).ok()?;
    let extension = HashMap::from([("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned())]);
    let field = Field::new("id", DataType::FixedSizeBinary(16), true).with_metadata(extension);
    Some(bloomline_arrow::with_field(Arc::new(bytes), &field))
}

/// The rows `(n, ("n", n + 1))`.
fn nested_column(numbers: Vec<i64>) -> Option<ArrayRef> {
    let row = |parts: [ArrayRef; 2]| Some(Arc::new(bloomline_arrow::tuple(&parts).ok()?) as _);
    let texts = StringArray::from_iter_values(numbers.iter().map(i64::to_string));
    let next = Int64Array::from_iter_values(numbers.iter().map(|number| number + 1));
    row([Arc::new(Int64Array::from(numbers)), row([Arc::new(texts), Arc::new(next)])?])
}

/// The rows `(n, null)`.
fn incomplete_column(numbers: Vec<i64>) -> Option<ArrayRef> {
    let nulls = new_null_array(&DataType::Int64, numbers.len());
    let rows = bloomline_arrow::tuple(&[Arc::new(Int64Array::from(numbers)), nulls]).ok()?;
    Some(bloomline_arrow::nulls_as_keys(Arc::new(rows)))
}

/// Where a kind has no text in Rust's own library, its line is the integer that it is stored as.
fn read(kind: &str, lines: &[String]) -> Result<Keys> {
    use std::convert::identity as same;
    Ok(match kind {
        "text" | "domain" => keys(lines.to_vec(), same, column::<StringArray, _>),
        "int32" => keys(parse::<i32>(lines)?, same, column::<Int32Array, _>),
        "int64" => keys(parse::<i64>(lines)?, same, column::<Int64Array, _>),
        "int128" => keys(parse::<i128>(lines)?, same, |_| None),
        "bool" => keys(parse::<bool>(lines)?, same, column::<BooleanArray, _>),
        "float32" => keys(parse::<f32>(lines)?, same, column::<Float32Array, _>),
        "float64" => keys(parse::<f64>(lines)?, same, column::<Float64Array, _>),
        "decimal" => keys(
            parse::<i128>(lines)?,
            |cents| Decimal::new(cents, 2),
            |cents| {
                Some(Arc::new(
                    Decimal128Array::from(cents).with_data_type(DataType::Decimal128(20, 2)),
                ))
            },
        ),
        "bytes" => keys(
            parse::<u128>(lines)?,
            |number| number.to_be_bytes().to_vec(),
            |all| {
                Some(Arc::new(BinaryArray::from_iter_values(all.iter().map(|n| n.to_be_bytes()))))
            },
        ),
        "uuid" => keys(parse::<u128>(lines)?, |id| UuidBytes(id.to_be_bytes()), uuid_column),
        "date" => keys(
            parse::<i32>(lines)?,
            |days| Timestamp::from_days(days.into()),
            column::<Date32Array, _>,
        ),
        "instant" => {
            keys(parse(lines)?, Timestamp::from_micros, column::<TimestampMicrosecondArray, _>)
        }
        "span" => keys(parse(lines)?, TimeSpan::from_secs, column::<DurationSecondArray, _>),
        "address" => keys(parse::<IpAddr>(lines)?, same, |_| None),
        "nested" => keys(parse::<i64>(lines)?, |n| (n, (n.to_string(), n + 1)), nested_column),
        "incomplete" => keys(parse::<i64>(lines)?, |n| (n, None::<i64>), incomplete_column),
        _ => return Err(format!("{kind} is not a kind of key").into()),
    })
}

fn run(arguments: &[&str]) -> Result<Result<()>> {
    let &[interface, verb, path, kind, ref key_type @ ..] = arguments else {
        return Err("usage: rust_peer rust|arrow build|query FILTER KIND [KEY_TYPE]".into());
    };
    let lines = std::io::stdin().lines().collect::<std::io::Result<Vec<_>>>()?;
    let Keys { values, column } = read(kind, &lines)?;
    let column =
        (interface == "arrow").then(|| column.ok_or("Arrow has no such type")).transpose()?;

    if verb == "query" {
        let filter = AnyFilter::load(path)?;
        let found: Result<Vec<bool>> = match column {
            Some(column) => bloomline_arrow::contains(&filter, &column)
                .map(|found| found.values().iter().collect())
                .map_err(Into::into),
            None => values.iter().map(|key| Ok(filter.try_contains(&**key)?)).collect(),
        };
        let digit = |&hit: &bool| if hit { '1' } else { '0' };
        return Ok(found.map(|found| println!("{}", String::from_iter(found.iter().map(digit)))));
    }
    let mut builder = AnyFilter::builder().capacity(lines.len()).rate(0.01);
    if let [key_type] = key_type {
        builder = builder.key_type(key_type.parse()?);
    }
    let mut filter = builder.build()?;
    let inserted = match column {
        Some(column) => bloomline_arrow::insert(&mut filter, &column).map_err(Into::into),
        None => values.iter().try_for_each(|key| Ok(filter.try_insert(&**key).map(drop)?)),
    };
    filter.save(path)?;
    Ok(inserted)
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>())?;
    Ok(outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|refusal| {
        eprintln!("{refusal}");
        ExitCode::from(2)
    }))
}
