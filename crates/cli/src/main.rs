//! The `bloomline` command. docs/cli.md is its manual.

use bloomline_cli::args::{Cli, Command};
use bloomline_cli::commands;
use bloomline_cli::report::{self, TROUBLE};
use clap::{CommandFactory, Parser};
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    // The other workers would wait for ever for the turn of one that panicked.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        std::process::exit(TROUBLE.into());
    }));

    match run(Cli::parse().command) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report::note(format_args!("{error:#}"));
            ExitCode::from(TROUBLE)
        }
    }
}

/// Returns the answer of a command that asks a question, and `true` from the others.
fn run(command: Command) -> anyhow::Result<bool> {
    match command {
        Command::Query(args) => return commands::query(&args),
        Command::Verify(args) => return commands::verify(&args),
        Command::Build(args) => commands::build(&args)?,
        Command::Add(args) => commands::add(&args)?,
        Command::Dedup(args) => commands::dedup(&args)?,
        Command::Merge(args) => commands::merge(&args)?,
        Command::Shrink(args) => commands::shrink(&args)?,
        Command::Plan(args) => commands::plan(&args)?,
        Command::Info(args) => commands::info(&args)?,
        Command::Completions { shell } => {
            // `generate` panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bloomline", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(true)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
