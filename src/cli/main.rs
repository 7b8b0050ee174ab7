//! The `textonic` command.

mod args;
mod dataset;
mod defects;
mod evaluate;
mod features;
mod hub;
mod import;
mod inputs;
mod listing;
mod output;
mod predict;
mod stems;
mod train;
mod weights;

use args::{Arguments, Command};
use clap::Parser;
use std::process::ExitCode;

/// The system's allocator takes fresh small pages for every image, which costs more than its features do.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Arguments { command, weights } = Arguments::parse();
    let weights = weights.as_deref();
    output::show_engine_progress();
    let outcome = match command {
        Command::Features(args) => features::run(&args, weights),
        Command::Train(args) => train::run(&args, weights),
        Command::Predict(args) => predict::run(&args, weights),
        Command::Evaluate(args) => evaluate::run(&args, weights),
        Command::Weights(args) => weights::run(&args, weights),
    };
    if let Err(error) = outcome {
        output::complain(format_args!("{error:#}"));
    }
    output::finish()
}
