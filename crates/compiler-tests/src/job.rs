//! What a worker process can be asked to check.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use weft_fuzz::Parser;

use crate::check::{self, Selection};
use crate::opencl::Device;
use crate::{damage, isolate, on_device};

#[derive(Serialize, Deserialize)]
pub enum Job {
    Test { source: String, selection: Selection },
    Input { parser: Parser, input: Vec<u8>, to_machine_code: bool },
}

impl Job {
    /// `device` is opened at first need, and kept for later jobs.
    pub fn run(&self, device: &mut Option<Device>) -> Result<()> {
        isolate::limit_this_process(matches!(self, Self::Test { selection, .. } if selection.device));
        match self {
            Self::Test { source, selection } if selection.device => {
                let opened = device.take().map_or_else(Device::open, Ok)?;
                on_device::check(source, device.insert(opened))
            }
            Self::Test { source, selection } => check::check(source, selection),
            Self::Input { parser, input, to_machine_code } => damage::check(*parser, input, *to_machine_code),
        }
    }
}
