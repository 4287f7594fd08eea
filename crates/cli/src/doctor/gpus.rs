//! Why a card in the machine is no device.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::Doctor;
use super::probe::Outcome;
use crate::places::{Scope, entries};
use crate::{install, shell};

/// PCI's class of display controllers.
const DISPLAY: &str = "0x03";
const NVIDIA: &str = "0x10de";
/// Makers whose cards WeftCL does not drive: the PCI id, the name, and Debian's driver.
const OTHERS: [(&str, &str, &str); 2] = [("0x1002", "AMD", "mesa-opencl-icd"), ("0x8086", "Intel", "intel-opencl-icd")];
const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";

impl Doctor<'_> {
    pub(super) fn examine_gpus(&mut self) -> Result<()> {
        let devices = entries(&self.request.machine.root.join("sys/bus/pci/devices"));
        let field = |device: &Path, name| fs::read_to_string(device.join(name)).unwrap_or_default();
        let has_card =
            |id| devices.iter().any(|it| field(it, "class").starts_with(DISPLAY) && field(it, "vendor").trim() == id);
        self.say("GPUs")?;
        let others: Vec<_> = OTHERS.into_iter().filter(|&(id, ..)| has_card(id)).collect();
        if self.gpu_is_seen {
            self.say("  Programs see a GPU.")?;
        } else if others.is_empty() && !has_card(NVIDIA) {
            self.say("  There is no NVIDIA, AMD or Intel card on the PCI bus, so no GPU driver is missing.")?;
        } else {
            for (_, maker, package) in others {
                self.find(false, &format!("an {maker} GPU needs its own OpenCL driver"), &shell::apt_install(package))?;
            }
        }
        if has_card(NVIDIA) { self.examine_nvidia() } else { Ok(()) }
    }

    fn examine_nvidia(&mut self) -> Result<()> {
        let own = self.own_driver()?;
        let driver = shell::apt_install("nvidia-driver libcuda1");
        if own.as_ref().is_some_and(|own| own.has_gpu()) {
            if self.gpu_is_seen {
                return Ok(());
            }
            let machine = &self.request.machine;
            let places = [Scope::Python, Scope::Conda].into_iter().filter_map(|scope| machine.place(scope));
            let place = places.filter(|place| place.loader.exists()).chain(machine.place(Scope::System)).next();
            let fix = install::command_line("install", &place.expect("there is always a system"));
            self.find(true, "WeftCL can drive the NVIDIA card, but programs are not led to it", &fix)
        } else if let Outcome::NotLoaded(reason) = self.probe(Path::new("libcuda.so.1"), None)?.outcome {
            let fix = format!("{driver}    # in a container, start that with --gpus all");
            self.find(true, &format!("there is an NVIDIA card, but no NVIDIA driver: {reason}"), &fix)
        } else if let Some(value) = std::env::var_os(VISIBLE) {
            self.find(
                true,
                &format!("{VISIBLE}={} hides the NVIDIA card", value.display()),
                &format!("unset {VISIBLE}"),
            )
        } else {
            let reason =
                own.as_ref().and_then(|own| own.messages.lines().find_map(|line| line.strip_prefix("weftcl: ")));
            let what = format!("WeftCL cannot use the NVIDIA card: {}", reason.unwrap_or("its driver finds none"));
            self.find(
                !self.gpu_is_seen,
                &what,
                &format!("{driver}    # then restart, and see that nvidia-smi lists it"),
            )
        }
    }
}
