//! The `enetd` command.

use std::process::ExitCode;

use clap::Parser;
use enetd::server::{self, Config};
use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

fn main() -> ExitCode {
    let config = Config::parse();
    let outcome =
        if config.health_check { server::probe(config.listen) } else { server::run(config) };
    outcome.map_or_else(
        |error| {
            eprintln!("enetd: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
