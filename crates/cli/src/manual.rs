//! Shell completions and man pages, from the definitions that parse the command line.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Command;

/// The command without its hidden parts, which the generators would offer.
fn public() -> clap::Command {
    let all = Command::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).map(|command| {
        let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
        described_like(command).args(arguments)
    });
    described_like(&all).version(env!("CARGO_PKG_VERSION")).subcommand_required(true).subcommands(shown)
}

fn described_like(command: &clap::Command) -> clap::Command {
    clap::Command::new(command.get_name().to_owned())
        .about(command.get_about().cloned().unwrap_or_default())
        .long_about(clap::builder::Resettable::from(command.get_long_about().cloned()))
        .after_help(clap::builder::Resettable::from(command.get_after_help().cloned()))
}

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public(), "weftcl", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

pub fn pages(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(public(), folder).with_context(|| format!("cannot write to {}", folder.display()))
}
