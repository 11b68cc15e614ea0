//! Random tables and queries. Every relation has the columns `a`, `b`, `f` and `s`.

use crate::support::batch;
use datafusion::arrow::array::{Float64Array, Int32Array, Int64Array, RecordBatch, StringArray};
use rand::prelude::*;
use std::sync::Arc;

pub const TABLE_ROWS: [usize; 6] = [0, 2, 5, 9, 20, 45];

/// An order with no ties between different rows.
const TOTAL_ORDER: &str = "a, b, s, CAST(f AS VARCHAR)";

pub fn table(random: &mut StdRng, rows: usize, has_nan: bool) -> RecordBatch {
    fn column<T: Copy>(random: &mut StdRng, rows: usize, values: &[T]) -> Vec<Option<T>> {
        let nulls = *[0.0, 0.2].choose(random).unwrap();
        (0..rows)
            .map(|_| values.choose(random).copied().filter(|_| !random.random_bool(nulls)))
            .collect()
    }
    let floats = [0.0, -0.0, 1.0, 2.5, if has_nan { f64::NAN } else { 7.0 }];
    let texts = ["", "0.0", "-0.0", "1.0", "x", "longer than twelve bytes"];
    batch([
        ("a", Arc::new(Int64Array::from(column(random, rows, &[0, 1, 2, 3, 4, 5, 6, 7, 8])))),
        ("b", Arc::new(Int32Array::from(column(random, rows, &[0, 1, 2, 3, 4, 5])))),
        ("f", Arc::new(Float64Array::from(column(random, rows, &floats)))),
        ("s", Arc::new(StringArray::from(column(random, rows, &texts)))),
    ])
}

pub struct Queries {
    random: StdRng,
    aliases: usize,
}

impl Queries {
    pub fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), aliases: 0 }
    }

    pub fn query(&mut self) -> String {
        self.join(2)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    /// A relation with its alias, and the alias.
    fn input(&mut self, depth: u32) -> (String, String) {
        self.aliases += 1;
        let alias = format!("r{}", self.aliases);
        let depth = self.random.random_range(0..=depth).max(self.random.random_range(0..=depth));
        let relation = match (depth, self.random.random_range(0..10)) {
            (0, _) => format!("t{}", self.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5])),
            (_, 0..4) => format!("({})", self.join(depth - 1)),
            _ => format!("({})", self.unary(depth - 1)),
        };
        (format!("{relation} AS {alias}"), alias)
    }

    fn unary(&mut self, depth: u32) -> String {
        let (input, _) = self.input(depth);
        let n = self.random.random_range(1..7);
        let rest = "max(abs(f)) AS f, min(s) AS s";
        match self.random.random_range(0..18) {
            0 => format!("SELECT * FROM {input} WHERE b < {n} OR s IS NULL"),
            1 => format!("SELECT * FROM {input} WHERE a % 3 <> 1"),
            2 => format!("SELECT b AS a, a AS b, f, s FROM {input}"),
            3 => format!("SELECT coalesce(a, {n}) AS a, b + 1 AS b, f, s FROM {input}"),
            4 => format!("SELECT a, {n} AS b, f, CAST(f AS VARCHAR) AS s FROM {input}"),
            5 => format!("SELECT a, count(*) AS b, {rest} FROM {input} GROUP BY a"),
            6 => format!("SELECT a, b, {rest} FROM {input} GROUP BY a, b HAVING count(*) < {n}"),
            7 => format!("SELECT max(a) AS a, count(*) AS b, {rest} FROM {input}"),
            8 => format!("SELECT a, count(*) AS b, {rest} FROM {input} GROUP BY ROLLUP (a)"),
            9 => format!(
                "SELECT a, b, {rest} FROM {input} GROUP BY GROUPING SETS ((a), (b), (a, b))"
            ),
            10 | 11 => {
                format!("SELECT * FROM {input} ORDER BY {TOTAL_ORDER} LIMIT {n} OFFSET {}", n % 2)
            }
            12 => format!("SELECT a, count(*) OVER (PARTITION BY a) AS b, f, s FROM {input}"),
            13 => {
                format!("SELECT a, rank() OVER (PARTITION BY b ORDER BY a) AS b, f, s FROM {input}")
            }
            14 => format!(
                "SELECT a, b, f, s FROM {input} UNION ALL SELECT * FROM {}",
                self.input(depth).0
            ),
            15 => format!(
                "SELECT a, 1 AS b, 0.0 AS f, 'x' AS s FROM \
                 (SELECT a FROM {input} GROUP BY a ORDER BY a LIMIT {n})"
            ),
            16 => {
                format!("SELECT * FROM {input} WHERE a >= (SELECT min(b) FROM {})", self.input(0).0)
            }
            _ => {
                let walk = format!("walk{}", self.aliases);
                format!(
                    "WITH RECURSIVE {walk} AS (SELECT a, 0 AS b, f, s FROM {input} UNION ALL \
                     SELECT CAST(t2.b AS BIGINT), {walk}.b + 1, t2.f, {walk}.s FROM {walk} \
                     JOIN t2 ON {walk}.a = t2.a WHERE {walk}.b < 2) SELECT * FROM {walk}"
                )
            }
        }
    }

    fn join(&mut self, depth: u32) -> String {
        let ((left, l), (right, r)) = (self.input(depth), self.input(depth));
        let on = self.condition(&l, &r);
        let not = self.pick(&["", "NOT"]);
        // With `OR`, a subquery becomes a mark join.
        let or = self.pick(&["", "", "OR b = 1"]);
        match self.random.random_range(0..10) {
            0..6 => {
                let kind = self.pick(&["INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL"]);
                let columns =
                    ["a", "b", "f", "s"].map(|name| format!("{}.{name}", self.pick(&[&l, &r])));
                format!("SELECT {} FROM {left} {kind} JOIN {right} ON {on}", columns.join(", "))
            }
            6 | 7 => {
                let (side, kept) = self.pick(&[("LEFT", &l), ("RIGHT", &r)]);
                let kind = self.pick(&["SEMI", "ANTI"]);
                format!("SELECT {kept}.* FROM {left} {side} {kind} JOIN {right} ON {on}")
            }
            8 => format!(
                "SELECT * FROM {left} WHERE {not} EXISTS (SELECT 1 FROM {right} WHERE {on}) {or}"
            ),
            _ => {
                let key = self.pick(&["a", "b", "s"]);
                format!(
                    "SELECT * FROM {left} WHERE {key} {not} IN (SELECT {key} FROM {right}) {or}"
                )
            }
        }
    }

    fn condition(&mut self, l: &str, r: &str) -> String {
        let equals = self.pick(&["=", "=", "=", "IS NOT DISTINCT FROM"]);
        let pairs = [
            ("a", "a"),
            ("a", "a"),
            ("a", "a"),
            ("a", "b"),
            ("b", "a"),
            ("b", "b"),
            ("s", "s"),
            ("f", "f"),
            ("f", "a"),
            ("a + 1", "a"),
        ];
        let mut parts = Vec::new();
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let (left, right) = self.pick(&pairs);
            parts.push(format!("(({l}.{left}) {equals} ({r}.{right}))"));
        }
        parts.extend(self.random.random_bool(0.15).then(|| format!("{l}.b <= {r}.a")));
        parts.join(" AND ")
    }
}
