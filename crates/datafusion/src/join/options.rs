//! What `SET` can change.

use datafusion::common::config::{ConfigExtension, ConfigOptions};
use datafusion::common::extensions_options;

extensions_options! {
    /// The settings of [`with_join_filters`](crate::with_join_filters). In SQL, write
    /// `SET bloomline.join_filters = false`.
    pub struct JoinFilterOptions {
        /// Whether the planner adds join filters.
        pub join_filters: bool, default = true
        /// The most bytes that one group of joins holds in filters and in rows that were read early.
        pub join_filter_memory: usize, default = 512 << 20
        /// Whether filters are added and applied even where they are not expected to pay.
        pub force_join_filters: bool, default = false
    }
}

impl JoinFilterOptions {
    pub(super) fn of(config: &ConfigOptions) -> Self {
        config.extensions.get::<Self>().cloned().unwrap_or_default()
    }
}

impl ConfigExtension for JoinFilterOptions {
    const PREFIX: &'static str = "bloomline";
}
