//! Which loaders there are, and which drivers each is led to.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Doctor;
use super::drivers::Entry;
use super::probe::Outcome;
use crate::places::{Place, Scope, entries, is_same_file, variable};
use crate::{install, shell};

const VENDORS: &str = "OCL_ICD_VENDORS";
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const FILENAMES: &str = "OCL_ICD_FILENAMES";

pub struct Loader {
    /// With the file that the loader was loaded from.
    pub place: Place,
    /// The folder that it reads unless a variable names another.
    usual: PathBuf,
    code: Vec<u8>,
}

impl Loader {
    /// The variable's value, if this loader reads it. Loaders differ in that by make and by version.
    fn setting(&self, name: &str) -> Option<PathBuf> {
        variable(name).filter(|_| self.code.windows(name.len()).any(|bytes| bytes == name.as_bytes()))
    }

    fn entries_in(&self, folder: &Path) -> Vec<Entry> {
        let mut paths = entries(folder);
        if self.place.scope == Scope::Conda {
            paths.extend(paths.clone().iter().flat_map(|inner| entries(inner)));
        }
        paths.into_iter().filter(|path| is_vendor_file(path)).map(Entry::File).collect()
    }

    /// The variable that takes the usual folder's place, if any does, and all that the loader tries.
    fn entries(&self) -> (Option<&'static str>, Vec<Entry>) {
        let folder = self.setting(VENDOR_PATH).map(|folder| (VENDOR_PATH, folder));
        let base = folder.as_ref().map_or(&self.usual, |(_, folder)| folder).clone();
        let chosen = self.setting(VENDORS).map(|path| (VENDORS, path)).or(folder);
        let mut found = match &chosen {
            Some((VENDORS, path)) if !path.is_dir() && is_vendor_file(path) => {
                vec![Entry::File(Some(base.join(path)).filter(|file| file.exists()).unwrap_or_else(|| path.clone()))]
            }
            Some((VENDORS, path)) if !path.is_dir() => vec![Entry::Variable(VENDORS, path.clone())],
            _ => {
                let mut found = self.entries_in(chosen.as_ref().map_or(&self.usual, |(_, folder)| folder));
                if self.place.scope == Scope::Python {
                    found.extend(self.entries_in(&self.place.vendors));
                }
                found
            }
        };
        let added = self.setting(FILENAMES);
        found.extend(added.iter().flat_map(std::env::split_paths).map(|path| Entry::Variable(FILENAMES, path)));
        (chosen.map(|(name, _)| name), found)
    }
}

fn is_vendor_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

impl Doctor<'_> {
    pub(super) fn examine_loaders(&mut self) -> Result<()> {
        let machine = &self.request.machine;
        let system = machine.place(Scope::System).expect("there is always a system");
        let system_folder = system.vendors.clone();
        let environments = [Scope::Conda, Scope::Python].into_iter().filter_map(|scope| machine.place(scope));
        let environments: Vec<_> = environments.filter(|place| place.loader.exists()).collect();
        // Whoever works in an environment with a loader is asking about that one.
        let system_matters = environments.is_empty();
        for (mut place, matters) in
            [(system, system_matters)].into_iter().chain(environments.into_iter().map(|it| (it, true)))
        {
            let name = place.scope.loader_name();
            let reason = match self.probe(&place.loader, None)?.outcome {
                Outcome::Loader(file) => {
                    self.say(&format!("{name}, {}", file.display()))?;
                    let usual = if place.scope == Scope::Conda { &place.vendors } else { &system_folder }.clone();
                    let code = fs::read(&file)?;
                    place.loader = file;
                    self.examine_loader(&Loader { place, usual, code }, &system_folder, matters)?;
                    continue;
                }
                Outcome::NotLoaded(reason) => reason,
                _ => format!("{} is something else", place.loader.display()),
            };
            let fix = match place.scope {
                Scope::System => shell::apt_install("--reinstall ocl-icd-libopencl1"),
                Scope::Conda => "conda install -c conda-forge --force-reinstall ocl-icd".into(),
                Scope::Python => "pip install --force-reinstall pyopencl".into(),
            };
            self.say(name)?;
            self.find(matters, &format!("there is no loader, so programs that need it do not start: {reason}"), &fix)?;
        }
        Ok(())
    }

    fn examine_loader(&mut self, loader: &Loader, system_folder: &Path, matters: bool) -> Result<()> {
        let (variable, entries) = loader.entries();
        let mut working = Vec::new();
        for entry in &entries {
            if let Some((library, probe)) = self.examine_driver(entry, &loader.place)? {
                self.gpu_is_seen |= matters && probe.has_gpu();
                working.push(library);
            }
        }
        let mut unseen_in = |folder: &Path| -> Result<Vec<PathBuf>> {
            let mut files = Vec::new();
            for entry in loader.entries_in(folder) {
                if let (Entry::File(file), Ok(library)) = (&entry, entry.library(&loader.place))
                    && !working.iter().any(|seen| is_same_file(seen, &library))
                    && !self.probe_driver(&library, &loader.place)?.platforms().is_empty()
                {
                    files.push(file.clone());
                }
            }
            Ok(files)
        };
        let mut hidden = if variable.is_some() { unseen_in(&loader.usual)? } else { Vec::new() };
        if variable.is_some() && loader.place.scope == Scope::Python {
            hidden.extend(unseen_in(&loader.place.vendors)?);
        }
        let outside = if loader.place.scope == Scope::Conda { unseen_in(system_folder)? } else { Vec::new() };

        let list = |files: &[PathBuf]| files.iter().map(|file| shell::quoted(file)).collect::<Vec<_>>().join(" ");
        let folder = shell::quoted(&loader.usual);
        if !outside.is_empty() {
            let fix = format!("mkdir -p {folder} && ln -sf {} {folder}", list(&outside));
            self.find(false, "this loader does not read the system's vendor files", &fix)?;
        }
        match variable {
            Some(name) if !hidden.is_empty() => {
                self.find(true, &format!("{name} hides {}", list(&hidden)), &format!("unset {name}"))
            }
            _ if !working.is_empty() => Ok(()),
            Some(name) => {
                let what = format!("programs see no platform, since {name} takes the place of {folder}");
                self.find(matters, &what, &format!("unset {name}"))
            }
            None => {
                let cause = if entries.is_empty() {
                    format!("there is no vendor file in {folder}")
                } else {
                    "no driver works".into()
                };
                let fix = install::command_line("install", &loader.place);
                self.find(matters, &format!("programs see no platform, since {cause}"), &fix)
            }
        }
    }
}
