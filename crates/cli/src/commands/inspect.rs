//! `plan`, `info` and `verify`.

use crate::args::{Info, LAYOUTS, Plan, Verify};
use crate::{fullness, report};
use anyhow::{Result, bail};
use bloomline::{AnyFilter, ErrorKind};
use indicatif::{HumanBytes, HumanCount};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

/// A name, with its value for programs and for people.
struct Fact(&'static str, Value, String);

impl Fact {
    fn plain(name: &'static str, value: impl Into<Value> + ToString) -> Self {
        let text = value.to_string();
        Self(name, value.into(), text)
    }

    fn count(name: &'static str, count: usize) -> Self {
        Self(name, count.into(), HumanCount(count as u64).to_string())
    }

    fn rate(name: &'static str, rate: f64) -> Self {
        Self(name, rate.into(), report::rate(rate))
    }

    fn size(bytes: u64) -> Self {
        Self("size_in_bytes", bytes.into(), HumanBytes(bytes).to_string())
    }

    fn label(&self) -> String {
        self.0.trim_end_matches("_in_bytes").replace('_', " ")
    }
}

fn to_json(facts: &[Fact]) -> Value {
    facts.iter().map(|fact| (fact.0.into(), fact.1.clone())).collect::<Map<_, _>>().into()
}

pub fn plan(args: &Plan) -> Result<()> {
    if args.size.capacity.is_none() && args.size.max_bytes.is_none() && !args.size.grow {
        bail!("give --capacity, or --max-bytes to see how many keys fit");
    }
    let plans = LAYOUTS.map(|layout| {
        args.size.builder().layout(layout).plan().map(|plan| {
            let bits = plan.bits_per_key();
            [
                Fact::plain("layout", layout.to_string()),
                Fact::count("capacity", plan.capacity()),
                Fact::size(plan.size_in_bytes()),
                Fact("bits_per_key", bits.into(), format!("{bits:.2}")),
                Fact::plain("k", plan.k()),
                Fact::rate("rate", plan.rate_at(plan.capacity())),
            ]
        })
    });
    let Some(columns) = plans.iter().flatten().next() else {
        // The last layout is the one that reaches furthest.
        let [.., last] = plans;
        return Ok(last.map(drop)?);
    };
    let (mut out, plans) = (io::stdout().lock(), LAYOUTS.iter().zip(&plans));
    if args.json {
        let rows = plans.map(|(layout, plan)| match plan {
            Ok(facts) => to_json(facts),
            Err(error) => json!({ "layout": layout.to_string(), "error": error.to_string() }),
        });
        return Ok(writeln!(out, "{}", rows.collect::<Value>())?);
    }
    let row = |[layout, capacity, size, bits, k, rate]: [String; 6]| {
        format!("{layout:8} {capacity:>15} {size:>12} {bits:>13} {k:>3} {rate:>9}")
    };
    writeln!(out, "{}", row(columns.each_ref().map(Fact::label)))?;
    for (layout, plan) in plans {
        match plan {
            Ok(facts) => writeln!(out, "{}", row(facts.each_ref().map(|fact| fact.2.clone())))?,
            Err(error) => writeln!(out, "{layout:8} {error}")?,
        }
    }
    Ok(())
}

pub fn info(args: &Info) -> Result<()> {
    let filter = AnyFilter::load(&args.filter)?;
    let (rule, kinds, fill) = (filter.text_rule(), filter.kinds(), filter.fill());
    let first_stage = filter.plans().next().expect("a filter has a stage");
    let facts = [
        Fact::plain("layout", filter.layout().to_string()),
        Fact::size(filter.size_in_bytes() as u64),
        Fact::count("capacity", filter.capacity()),
        match filter.estimated_keys() {
            keys if keys.is_finite() => Fact::count("estimated_keys", keys.round() as usize),
            _ => Fact("estimated_keys", Value::Null, "too many to estimate".into()),
        },
        Fact("fill", fill.into(), format!("{:.1}%", fill * 100.0)),
        Fact::rate("rate", filter.rate()),
        Fact::rate("current_rate", filter.current_rate()),
        Fact::plain("k", first_stage.k()),
        Fact::plain("seed", first_stage.seed()),
        Fact::plain("growing", filter.is_growing()),
        Fact::plain("stages", if filter.is_growing() { filter.plans().len() } else { 1 }),
        Fact::plain("window", filter.is_window()),
        match filter.periods() {
            Some(periods) => Fact::count("periods", periods),
            None => Fact("periods", Value::Null, "none".into()),
        },
        Fact::plain("counting", filter.is_counting()),
        match filter.key_type() {
            Some(key_type) => Fact::plain("type", key_type.to_string()),
            None => Fact("type", Value::Null, "not stored".into()),
        },
        Fact("kinds", kinds.names().collect(), kinds.to_string()),
        Fact::plain("ignore_case", rule.ignore_case),
        Fact::plain("trim", rule.trim),
        Fact::plain("digest", format!("{:032x}", filter.digest())),
    ];
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", to_json(&facts))?;
    } else {
        facts.iter().try_for_each(|fact| writeln!(out, "{:15} {}", fact.label(), fact.2))?;
    }
    if fullness::is_overfull(&filter) {
        let name = args.filter.display();
        report::note(format_args!("{name} is overfull: its rate is past twice the target"));
    }
    Ok(())
}

/// Says whether all the filters are whole.
pub fn verify(args: &Verify) -> Result<bool> {
    let (mut all_whole, mut unread) = (true, 0);
    for path in &args.filters {
        let (name, error) = (path.display().to_string(), AnyFilter::load(path).err());
        let line = match &error {
            _ if args.json => {
                let error = error.as_ref().map(ToString::to_string);
                json!({ "file": name, "ok": error.is_none(), "error": error }).to_string()
            }
            Some(error) => error.to_string(),
            None => format!("{name}: ok"),
        };
        all_whole &= error.is_none();
        unread += usize::from(error.is_some_and(|error| error.kind() != ErrorKind::Malformed));
        // A reader that leaves early must not turn damage into success.
        match writeln!(io::stdout(), "{line}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
            _ => {}
        }
    }
    if unread > 0 {
        bail!("{unread} of {} files could not be checked", args.filters.len());
    }
    Ok(all_whole)
}
