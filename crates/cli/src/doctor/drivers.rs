//! What a loader gets from one vendor file.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Doctor;
use super::probe::{Outcome, Probe};
use crate::places::{self, Place, Scope, VENDOR_FILE};
use crate::{install, shell};

/// Something that names a driver.
pub enum Entry {
    File(PathBuf),
    /// A variable, and a library in it.
    Variable(&'static str, PathBuf),
}

impl Entry {
    pub fn library(&self, place: &Place) -> std::io::Result<PathBuf> {
        match self {
            Self::File(file) => places::read_vendor_file(file).map(|line| places::library_named(&line, &place.loader)),
            Self::Variable(_, library) => Ok(library.clone()),
        }
    }

    fn name(&self) -> String {
        match self {
            Self::File(file) => file.display().to_string(),
            Self::Variable(name, _) => (*name).into(),
        }
    }
}

/// What goes before a command that changes `file`.
fn sudo_for(file: &Path, place: &Place) -> &'static str {
    if place.scope != Scope::System && file.starts_with(&place.vendors) { "" } else { shell::sudo() }
}

impl Doctor<'_> {
    /// The programs of a conda environment search its libraries first, and its drivers count on that.
    pub(super) fn probe_driver(&mut self, library: &Path, place: &Place) -> Result<Probe> {
        self.probe(library, place.loader.parent().filter(|_| place.scope == Scope::Conda))
    }

    /// Reports on an entry, and gives its library if that has a platform.
    pub(super) fn examine_driver(&mut self, entry: &Entry, place: &Place) -> Result<Option<(PathBuf, Probe)>> {
        let name = entry.name();
        let library = match (entry.library(place), entry) {
            (Err(error), Entry::File(file)) if file.is_file() => {
                let fix = format!("{}chmod a+r {}", sudo_for(file, place), shell::quoted(file));
                return self.find(true, &format!("{name} cannot be read: {}", error.kind()), &fix).map(|()| None);
            }
            (Err(error), _) => return self.broken(entry, place, &format!("cannot be read: {}", error.kind())),
            (Ok(library), _) => library,
        };
        let text = library.to_string_lossy();
        let trimmed = text.trim_start_matches('\u{feff}').trim();
        if trimmed.is_empty() {
            return self.broken(entry, place, "names no library in its first line");
        }
        let probe = self.probe_driver(&library, place)?;
        let fault = match (&probe.outcome, entry) {
            (Outcome::Driver(platforms), _) => {
                self.say(&format!(
                    "  {name} names {text}{}",
                    if platforms.is_empty() { ", which has no platform here" } else { "" }
                ))?;
                for platform in platforms {
                    let kind = |is_gpu: bool| if is_gpu { " (GPU)" } else { "" };
                    let devices: Vec<_> =
                        platform.devices.iter().map(|(name, it)| format!("{name}{}", kind(*it))).collect();
                    let devices = if devices.is_empty() { "no device".into() } else { devices.join(", ") };
                    self.say(&format!("    {}: {devices}", platform.name))?;
                }
                let has_device = platforms.iter().any(|platform| !platform.devices.is_empty());
                return Ok(has_device.then_some((library, probe)));
            }
            (Outcome::NotLoaded(_), Entry::File(file)) if trimmed != text => {
                let what = format!("{name} has spaces or marks around the path, which a loader takes as part of it");
                let (path, sudo) = (shell::quoted(Path::new(trimmed)), sudo_for(file, place));
                return self
                    .find(true, &what, &format!("echo {path} | {sudo}tee {}", shell::quoted(file)))
                    .map(|()| None);
            }
            (Outcome::NotLoaded(reason), _)
                if reason.starts_with(&format!("{text}: cannot open")) && !library.exists() =>
            {
                "is missing".into()
            }
            (Outcome::NotLoaded(reason), _) => format!("will not load: {reason}"),
            (Outcome::Loader(_) | Outcome::Other, _) => "is not an OpenCL driver".into(),
            (Outcome::Crashed(status), _) => format!("ends every program that lists devices ({status})"),
            (Outcome::Hung, _) => {
                format!("hangs every program that lists devices (no answer in {} s)", self.request.timeout)
            }
        };
        self.broken(entry, place, &format!("names {text}, which {fault}"))
    }

    fn broken<T>(&mut self, entry: &Entry, place: &Place, fault: &str) -> Result<Option<T>> {
        let fix = match entry {
            Entry::Variable(name, _) => format!("unset {name}"),
            Entry::File(file) if *file == place.vendors.join(VENDOR_FILE) && self.own_driver_works()? => {
                install::command_line("install", place)
            }
            Entry::File(file) => {
                let (path, sudo) = (shell::quoted(file), sudo_for(file, place));
                format!("{sudo}mv {path} {path}.off    # or reinstall the package that it came with")
            }
        };
        self.find(true, &format!("{} {fault}", entry.name()), &fix).map(|()| None)
    }

    fn own_driver_works(&mut self) -> Result<bool> {
        Ok(self.own_driver()?.is_some_and(|probe| !probe.platforms().is_empty()))
    }

    /// The library beside this command.
    pub(super) fn own_driver(&mut self) -> Result<Option<Probe>> {
        crate::driver::library_path().ok().map(|library| self.probe(&library, None)).transpose()
    }
}
