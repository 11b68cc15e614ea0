//! The example `with_and_without`, for the crate `datafusion-bloom` on its own version of DataFusion.

#[path = "../../../../crates/datafusion/examples/with_and_without/timing.rs"]
mod timing;

use datafusion_bloom::{BloomConfig, install_bloom};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = BloomConfig::default().with_all_bounded_sources();
    timing::compare(|builder| install_bloom(builder.build(), config.clone())).await
}
