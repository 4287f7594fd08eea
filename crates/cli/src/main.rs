//! The `weftcl` command. It drives the `libweftcl.so` in its own folder, so that it needs neither a loader nor LLVM.

mod build;
mod check;
mod devices;
mod doctor;
mod driver;
mod install;
mod manual;
mod places;
mod profile;
mod report;
mod run;
mod shell;
mod table;
mod watch;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// A fast OpenCL implementation
#[derive(Parser)]
#[command(name = "weftcl", version)]
enum Command {
    /// List the devices
    Devices,
    /// Run a program with WeftCL as its only OpenCL platform
    Run {
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
    /// Run a program, and report the faults in its kernels and its use of the API
    Check(check::Request),
    /// Run a program, and tell where its OpenCL time goes
    Profile(profile::Request),
    /// Compile OpenCL C or SPIR-V without a host program
    Build(build::Request),
    /// Register WeftCL with a loader, so that programs find it
    Install(install::Request),
    /// Undo `install`
    Uninstall(install::Request),
    /// Explain why a program sees no platform or no GPU
    Doctor(doctor::Request),
    /// Print the script that completes this command in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Load a library for `doctor`
    #[command(hide = true)]
    Probe(doctor::probe::Request),
}

fn main() -> ExitCode {
    let mut args: Vec<OsString> = std::env::args_os().collect();
    let is_build = args.get(1).is_some_and(|word| word == "build");
    let switches = if is_build { build::take_switches(&mut args) } else { Vec::new() };
    let outcome = match Command::parse_from(args) {
        Command::Devices => devices::list().map(|()| ExitCode::SUCCESS),
        Command::Run { command } => run::run(&command),
        Command::Check(request) => check::check(&request),
        Command::Profile(request) => profile::profile(&request),
        Command::Build(request) => build::build(&request, &switches),
        Command::Install(request) => install::install(&request).map(|()| ExitCode::SUCCESS),
        Command::Uninstall(request) => install::uninstall(&request).map(|()| ExitCode::SUCCESS),
        Command::Doctor(request) => doctor::examine(&request),
        Command::Completions { shell } => manual::completions(shell).map(|()| ExitCode::SUCCESS),
        Command::Manual { folder } => manual::pages(&folder).map(|()| ExitCode::SUCCESS),
        Command::Probe(request) => doctor::probe::serve(&request).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` may have seen enough.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("weftcl: {error:#}");
        ExitCode::FAILURE
    })
}
