//! The command line. The doc comments here are the text of `--help`.

mod values;

pub use values::{Encoding, Format, LAYOUTS};

use bloomline::{AnyFilter, Builder, KeyType, Layout};
use clap::{Args, Parser, Subcommand};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use values::{byte_count, comment_marks, delimiter, encoding, json_path, key_count, key_type};
use values::{layout, rate, seconds, window};

/// Build, ship and query Bloom filters of large key files
#[derive(Parser)]
#[command(
    name = "bloomline",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  bloomline build keys.txt -o keys.bloom --rate 0.001
  bloomline query keys.bloom probes.txt
  bloomline query keys.bloom --key alice"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a filter from keys
    #[command(after_help = "\
Examples:
  bloomline build keys.txt -o keys.bloom --rate 0.001
  bloomline build hashes.txt.gz -o hashes.bloom --delimiter : --field 1 --type hex
  bloomline build users.csv -o emails.bloom --column email --ignore-case --trim
  bloomline build hosts.txt -o block.bloom --type domain --rate 1e-6
  seq 1000 | bloomline build -o ids.bloom --type int64 --capacity 1M")]
    Build(Build),
    /// Print the lines whose keys may be in a filter
    #[command(after_help = "\
The exit status is 0 if a line was selected, 1 if none was, and 2 on an error.

Examples:
  bloomline query keys.bloom probes.txt
  bloomline query keys.bloom --quiet --key alice && echo listed
  bloomline query emails.bloom signups.csv --column email --header --invert-match
  bloomline query block.bloom dns.jsonl --json-field query.name --subdomains
  bloomline query old.bin ids.txt --format guava --type int64")]
    Query(Query),
    /// Add keys to a filter
    #[command(after_help = "\
Examples:
  bloomline add keys.bloom more.txt
  bloomline add keys.bloom --key carol")]
    Add(Add),
    /// Print each line whose key is new
    #[command(after_help = "\
With neither --capacity nor --window, the filter grows. A false positive drops a line.

Examples:
  bloomline dedup urls.txt
  bloomline dedup urls.txt --state seen.bloom --window 10M
  bloomline dedup users.csv --column email --header --ignore-case")]
    Dedup(Dedup),
    /// Make one filter with the keys of several
    #[command(after_help = "\
Give the first part a --capacity that covers them all, and build the others --like it.

Example:
  bloomline merge monday.bloom tuesday.bloom -o week.bloom")]
    Merge(Merge),
    /// Make an underfilled filter smaller, keeping every key
    #[command(after_help = "\
Examples:
  bloomline shrink keys.bloom
  bloomline shrink keys.bloom --rate 0.05 -o small.bloom")]
    Shrink(Shrink),
    /// Show the size and rate of each layout, without building
    #[command(after_help = "\
Examples:
  bloomline plan --capacity 500M --rate 1e-6
  bloomline plan --capacity 500M --max-bytes 1GiB --json")]
    Plan(Plan),
    /// Show a filter's parameters, fill and current rate
    #[command(after_help = "Example:\n  bloomline info keys.bloom --json")]
    Info(Info),
    /// Check every byte of filters against their checksums
    #[command(after_help = "\
The exit status is 0 if all are whole, 1 if one is damaged, and 2 if one cannot be read.

Example:
  bloomline verify keys.bloom")]
    Verify(Verify),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(bloomline completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Build {
    /// The filter file to make
    #[arg(short, long, value_name = "FILTER")]
    pub output: PathBuf,
    /// Replace the filter file if it exists
    #[arg(long)]
    pub force: bool,
    /// Accept a false-positive rate past twice the target
    #[arg(long)]
    pub overfill: bool,
    #[command(flatten)]
    pub keys: KeyInput,
    #[command(flatten, next_help_heading = "Size")]
    pub size: Size,
    /// Where a key's bits lie: blocked is the fastest, classic the smallest [default: blocked]
    #[arg(long, value_parser = layout(), help_heading = "Size")]
    pub layout: Option<Layout>,
    /// Mixed into every hash; only filters with one seed merge [default: 0]
    #[arg(long, value_name = "N", help_heading = "Size")]
    pub seed: Option<u64>,
    /// Take the size, type and all other settings of this filter, so that the two merge
    #[arg(long, value_name = "FILTER", help_heading = "Size")]
    #[arg(conflicts_with_all = ["Size", "layout", "seed", "format"])]
    pub like: Option<PathBuf>,
    /// Make another program's kind of filter; needs --type
    #[arg(long, requires = "key_type", help_heading = "Other formats")]
    #[arg(conflicts_with_all = ["bits_per_key", "max_bytes", "layout", "grow"])]
    pub format: Option<Format>,
    /// Write the version that Spark reads before 4.1
    #[arg(long, requires = "format", help_heading = "Other formats")]
    pub spark_v1: bool,
    /// BIP37's nFlags; its tweak is --seed [default: 0]
    #[arg(long, value_name = "N", requires = "format", help_heading = "Other formats")]
    pub bip37_flags: Option<u8>,
}

#[derive(Args)]
pub struct Query {
    /// The filter file
    pub filter: PathBuf,
    /// Select the lines whose keys are certainly absent
    #[arg(short = 'v', long)]
    pub invert_match: bool,
    /// Print only the number of lines selected
    #[arg(short, long)]
    pub count: bool,
    /// Print nothing, and stop at the first line selected
    #[arg(short, long)]
    pub quiet: bool,
    /// Print the header row first
    #[arg(long, requires = "column")]
    pub header: bool,
    /// Also select a domain name if one of its parents may be present
    #[arg(long)]
    pub subdomains: bool,
    /// Read another program's kind of filter; needs --type
    #[arg(long, requires = "key_type")]
    pub format: Option<Format>,
    #[command(flatten)]
    pub keys: KeyInput,
}

#[derive(Args)]
pub struct Add {
    /// The filter file
    pub filter: PathBuf,
    /// Accept a false-positive rate past twice the target
    #[arg(long)]
    pub overfill: bool,
    #[command(flatten)]
    pub keys: KeyInput,
}

#[derive(Args)]
pub struct Dedup {
    /// Remember the keys in this filter file from run to run; it is made if need be
    #[arg(long, value_name = "FILTER")]
    pub state: Option<PathBuf>,
    /// Save the state this often on a long stream, or less often if saving is slow
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    #[arg(requires = "state")]
    pub save_every: Duration,
    /// Print the header row first
    #[arg(long, requires = "column")]
    pub header: bool,
    #[command(flatten)]
    pub keys: KeyInput,
    /// The number of distinct keys to size for, such as 500M; one more is an error
    #[arg(short = 'n', long, value_name = "KEYS", value_parser = key_count, help_heading = "Size")]
    pub capacity: Option<usize>,
    /// Remember the last KEYS keys, counting repeats, and soon forget older ones
    #[arg(short, long, value_name = "KEYS", value_parser = window, help_heading = "Size")]
    #[arg(conflicts_with = "capacity")]
    pub window: Option<usize>,
    /// The highest chance that a new line is dropped [default: 1e-9]
    #[arg(short, long, value_parser = rate, allow_negative_numbers = true, help_heading = "Size")]
    pub rate: Option<f64>,
}

#[derive(Args)]
pub struct Merge {
    /// The filter files
    #[arg(required = true)]
    pub filters: Vec<PathBuf>,
    /// The filter file to make
    #[arg(short, long, value_name = "FILTER")]
    pub output: PathBuf,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
    /// Accept a false-positive rate past twice the target
    #[arg(long)]
    pub overfill: bool,
}

#[derive(Args)]
pub struct Shrink {
    /// The filter file
    pub filter: PathBuf,
    /// The false-positive rate to stay within [default: the filter's own]
    #[arg(short, long, value_parser = rate, allow_negative_numbers = true)]
    pub rate: Option<f64>,
    /// Write here, and leave the filter as it is
    #[arg(short, long, value_name = "FILTER")]
    pub output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long, requires = "output")]
    pub force: bool,
}

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    pub size: Size,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Info {
    /// The filter file
    pub filter: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Verify {
    /// The filter files
    #[arg(required = true)]
    pub filters: Vec<PathBuf>,
    /// Print a line of JSON for each
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Size {
    /// The number of distinct keys to size for, such as 5000, 500M or 1e9
    #[arg(short = 'n', long, value_name = "KEYS", value_parser = key_count)]
    pub capacity: Option<usize>,
    /// The false-positive rate at capacity, such as 0.001, 1e-6 or 1% [default: 0.01]
    #[arg(short, long, value_parser = rate, allow_negative_numbers = true)]
    pub rate: Option<f64>,
    /// The size for each key, in place of a rate
    #[arg(long, value_name = "BITS", conflicts_with = "rate")]
    pub bits_per_key: Option<f64>,
    /// A budget for the filter, such as 512MiB
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    pub max_bytes: Option<u64>,
    /// Hold the rate however many keys are added; the capacity is only the start
    #[arg(long, conflicts_with_all = ["bits_per_key", "max_bytes"])]
    pub grow: bool,
}

impl Size {
    pub fn builder(&self) -> Builder<AnyFilter> {
        let builder = AnyFilter::builder().growing(self.grow);
        let builder = self.capacity.map_or(builder, |keys| builder.capacity(keys));
        let builder = self.rate.map_or(builder, |rate| builder.rate(rate));
        let builder = self.bits_per_key.map_or(builder, |bits| builder.bits_per_key(bits));
        self.max_bytes.map_or(builder, |bytes| builder.max_bytes(bytes))
    }
}

#[derive(Args)]
pub struct KeyInput {
    /// Files with a key on each line, plain or gzip; - or none is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A key, in place of files; may be repeated
    #[arg(short, long, allow_hyphen_values = true, help_heading = "Keys")]
    #[arg(conflicts_with_all = ["files", "delimiter", "field", "column", "json_field"])]
    #[arg(conflicts_with_all = ["comment", "encoding", "skip_bad_lines"])]
    pub key: Vec<OsString>,
    /// The character between fields; a space is any run of blanks [default: tab; with --column, the header's]
    #[arg(short, long, value_name = "CHAR", value_parser = delimiter, help_heading = "Keys")]
    pub delimiter: Option<u8>,
    /// Take this field of each line, counting from 1, with no quoting
    #[arg(short, long, value_name = "N", help_heading = "Keys")]
    pub field: Option<NonZeroUsize>,
    /// Take the column of this name from CSV or TSV, with quoting
    #[arg(long, value_name = "NAME", conflicts_with = "field", help_heading = "Keys")]
    pub column: Option<String>,
    /// Take the value at this path, such as query.name, from JSON Lines
    #[arg(long, value_name = "PATH", value_parser = json_path, help_heading = "Keys")]
    #[arg(conflicts_with_all = ["delimiter", "field", "column"])]
    pub json_field: Option<String>,
    /// Skip lines that start with one of these, and remarks after fields or typed keys
    #[arg(long, value_name = "CHARS", value_parser = comment_marks, help_heading = "Keys")]
    #[arg(allow_hyphen_values = true)]
    pub comment: Option<String>,
    /// The files' encoding, such as windows-1252; bytes takes any [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = encoding, help_heading = "Keys")]
    pub encoding: Option<Encoding>,
    /// Go on past lines that cannot be read, and report their count at the end
    #[arg(long, help_heading = "Keys")]
    pub skip_bad_lines: bool,
    /// How to read a key; stored in the filter [default: text]
    #[arg(short = 't', long = "type", value_name = "TYPE", help_heading = "Keys")]
    #[arg(value_parser = key_type())]
    pub key_type: Option<KeyType>,
    /// Take A to Z as a to z; stored in the filter
    #[arg(short, long, help_heading = "Keys")]
    pub ignore_case: bool,
    /// Drop white space around each key; stored in the filter
    #[arg(long, help_heading = "Keys")]
    pub trim: bool,
    /// The threads that read a file [default: one for each core, up to 8]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub threads: Option<u8>,
}

impl KeyInput {
    pub fn comment_marks(&self) -> &[u8] {
        self.comment.as_deref().unwrap_or_default().as_bytes()
    }
}
