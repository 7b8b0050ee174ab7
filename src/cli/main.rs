//! The `textonic` command.

mod args;
mod dataset;
mod evaluate;
mod features;
mod import;
mod inputs;
mod listing;
mod output;
mod predict;
mod stems;
mod train;

use args::Command;
use clap::Parser;
use std::process::ExitCode;

/// The system's allocator takes fresh small pages for every image, which costs more than its features do.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = Command::parse();
    output::show_engine_progress();
    let outcome = match command {
        Command::Features(args) => features::run(&args),
        Command::Train(args) => train::run(&args),
        Command::Predict(args) => predict::run(&args),
        Command::Evaluate(args) => evaluate::run(&args),
    };
    if let Err(error) = outcome {
        output::complain(format_args!("{error:#}"));
    }
    output::finish()
}
