//! Join filters that the planner places: `plan` decides where, and `run` builds and applies them.

mod exec;
mod options;
mod plan;
mod run;
mod spec;

pub use options::JoinFilterOptions;

use datafusion::execution::SessionStateBuilder;
use std::sync::Arc;

/// Makes a session thin the inputs of its joins with Bloom filters. No query needs a change, and
/// none returns other rows.
///
/// Call it after the builder's `with_config`, which would drop the [`JoinFilterOptions`].
///
/// ```
/// use datafusion::execution::SessionStateBuilder;
/// use datafusion::prelude::SessionContext;
///
/// # #[tokio::main]
/// # async fn main() -> datafusion::error::Result<()> {
/// let builder = SessionStateBuilder::new().with_default_features();
/// let context = SessionContext::from(bloomline_datafusion::with_join_filters(builder).build());
///
/// let sql = "SELECT * FROM range(100000) AS large JOIN range(10) AS small USING (value)";
/// assert_eq!(context.sql(sql).await?.count().await?, 10);
/// # Ok(())
/// # }
/// ```
pub fn with_join_filters(mut builder: SessionStateBuilder) -> SessionStateBuilder {
    let extensions = &mut builder.config().get_or_insert_default().options_mut().extensions;
    if extensions.get::<JoinFilterOptions>().is_none() {
        extensions.insert(JoinFilterOptions::default());
    }
    builder.with_physical_optimizer_rule(Arc::new(plan::PlaceJoinFilters))
}
