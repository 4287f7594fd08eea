//! Programs: building, compiling and linking for each of their devices.
//!
//! A build ends with linked IR. Machine code is a device's business, at a kernel's first launch.

mod binary;
mod unit;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

pub use binary::{Binary, BinaryType};
use opencl_sys::*;
use unit::Outcome;
use weft_ir::{Linkage, Module, Space};
use weft_preprocess::{FileSystem, Options};

use crate::context::position;
use crate::device::{DeviceKernel, DeviceProgram, Failure};
use crate::error::catch_panic;
use crate::handle::{Identity, object};
use crate::process::lock;
use crate::{Context, LogicalDevice, Result, ensure, error, fail};

pub struct Program {
    identity: Identity,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<LogicalDevice>>,
    pub origin: Origin,
    /// Each of its kernel objects has a clone, since they forbid another build.
    pub(crate) attachment: Arc<()>,
    state: Mutex<State>,
}
object!(Program, "program", CL_INVALID_PROGRAM, |program| Some(&program.context));

pub enum Origin {
    Source(Vec<u8>),
    /// With the size of each specialisation constant, by id.
    SpirV(Vec<u8>, BTreeMap<u32, usize>),
    /// One for each device.
    Binaries(Vec<Arc<Binary>>),
    Link,
}

#[derive(Default)]
struct State {
    /// One for each device.
    builds: Vec<Build>,
    constants: BTreeMap<u32, u64>,
}

#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Executable>>,
}

impl Build {
    fn new(status: cl_build_status, options: &str) -> Self {
        Self { status, options: options.into(), log: String::new(), binary: None, executable: None }
    }
}

/// A program that is loaded on one device.
pub struct Executable {
    pub module: Arc<Module>,
    kernels: Vec<OnceLock<std::result::Result<Arc<dyn DeviceKernel>, Failure>>>,
    loaded: Arc<dyn DeviceProgram>,
}

impl Executable {
    fn load(binary: &Binary, device: &LogicalDevice) -> Outcome<Arc<Self>> {
        let module = binary.module.clone();
        let loaded = device.backend.load(module.clone(), binary.code_options()?);
        let loaded = loaded.map_err(|failure| format!("error: {failure}\n"))?;
        Ok(Arc::new(Self { kernels: module.kernels.iter().map(|_| OnceLock::new()).collect(), module, loaded }))
    }

    pub fn kernel(&self, index: usize) -> Result<&dyn DeviceKernel> {
        let kernel = self.kernels[index].get_or_init(|| self.loaded.kernel(index)).as_deref();
        kernel.map_err(|failure| error!(CL_OUT_OF_RESOURCES, "`{}`: {failure}", self.module.kernels[index].name))
    }

    /// The bytes of all program-scope variables in global memory.
    pub fn variable_bytes(&self) -> u64 {
        let variables = self.module.globals.values();
        variables.filter(|it| it.space == Space::Global && it.linkage != Linkage::Import).map(|it| it.size).sum()
    }

    /// The machine code of every kernel, as text.
    pub fn assembly(&self) -> Result<String> {
        let text = |index| self.kernel(index)?.assembly().map_err(|failure| error!(CL_OUT_OF_RESOURCES, "{failure}"));
        (0..self.kernels.len()).map(text).collect()
    }
}

/// The kernels that the application sees, with their indices. The others are blocks that kernels enqueue.
pub fn named_kernels(module: &Module) -> impl Iterator<Item = (usize, &str)> {
    module.kernels.iter().map(|kernel| &*kernel.name).enumerate().filter(|(_, name)| !name.starts_with("block."))
}

impl Program {
    pub fn new(context: Arc<Context>, devices: Vec<Arc<LogicalDevice>>, origin: Origin) -> Arc<Self> {
        let mut builds = vec![Build::new(CL_BUILD_NONE, ""); devices.len()];
        if let Origin::Binaries(binaries) = &origin {
            builds.iter_mut().zip(binaries).for_each(|(build, binary)| build.binary = Some(binary.clone()));
        }
        let state = Mutex::new(State { builds, ..State::default() });
        Arc::new(Self { identity: Identity::default(), context, devices, origin, attachment: Arc::default(), state })
    }

    pub fn from_spirv(context: Arc<Context>, bytes: &[u8]) -> Result<Arc<Self>> {
        let sizes =
            weft_spirv::spec_constants(bytes).map_err(|cause| error!(CL_INVALID_VALUE, "il is not valid: {cause}"))?;
        Ok(Self::new(context.clone(), context.devices.clone(), Origin::SpirV(bytes.into(), sizes)))
    }

    /// The places in [`Self::devices`] of the `listed` devices and their sub-devices, or of all if none is listed.
    pub fn device_indices(&self, listed: &[Arc<LogicalDevice>]) -> Result<Vec<usize>> {
        let known = listed.iter().all(|whole| self.devices.iter().any(|device| device.is_within(whole)));
        ensure!(known, CL_INVALID_DEVICE, "the device is not one of the program's");
        let chosen = |&at: &usize| listed.is_empty() || listed.iter().any(|whole| self.devices[at].is_within(whole));
        Ok((0..self.devices.len()).filter(chosen).collect())
    }

    /// The build for `device`, or else for one of its sub-devices.
    pub fn build_for(&self, device: Arc<LogicalDevice>) -> Result<Build> {
        let index = match position(&self.devices, &device) {
            Some(index) => index,
            None => self.device_indices(&[device])?[0],
        };
        Ok(lock(&self.state).builds[index].clone())
    }

    /// One for each device.
    pub fn builds(&self) -> Vec<Build> {
        lock(&self.state).builds.clone()
    }

    pub(crate) fn executable(&self, device: &Arc<LogicalDevice>) -> Option<Arc<Executable>> {
        lock(&self.state).builds[position(&self.devices, device)?].executable.clone()
    }

    /// The module of some device's executable. All have the same kernels.
    pub fn module(&self) -> Result<Arc<Module>> {
        let module = lock(&self.state).builds.iter().find_map(|build| Some(build.executable.as_ref()?.module.clone()));
        module.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built successfully"))
    }

    pub fn set_constant(&self, id: u32, value: &[u8]) -> Result {
        let Origin::SpirV(_, sizes) = &self.origin else {
            fail!(CL_INVALID_PROGRAM, "only a program made from SPIR-V has specialisation constants");
        };
        let &size = sizes.get(&id).ok_or_else(|| error!(CL_INVALID_SPEC_ID, "no constant has the id {id}"))?;
        ensure!(
            value.len() == size,
            CL_INVALID_VALUE,
            "constant {id} takes {size} bytes, but {} were given",
            value.len()
        );
        lock(&self.state).constants.insert(id, crate::kernel::word(value));
        Ok(())
    }

    /// Builds an executable for the devices with these indices.
    pub fn build(&self, devices: &[usize], options: &str) -> Result {
        ensure!(!matches!(self.origin, Origin::Link), CL_INVALID_OPERATION, "a linked program cannot be built again");
        let parsed = self.parse(devices, options, CL_INVALID_BUILD_OPTIONS)?;
        let mut last = None;
        self.produce(devices, options, CL_BUILD_PROGRAM_FAILURE, |index, log| {
            let object = self.object(index, options, &parsed, &FileSystem::default(), &mut last, log)?;
            Binary::link(BinaryType::Executable, &[object])
        })
    }

    pub fn compile(&self, devices: &[usize], options: &str, headers: Vec<(String, Vec<u8>)>) -> Result {
        let has_source = matches!(self.origin, Origin::Source(_) | Origin::SpirV(..));
        ensure!(has_source, CL_INVALID_OPERATION, "the program has no source or SPIR-V to compile");
        let parsed = self.parse(devices, options, CL_INVALID_COMPILER_OPTIONS)?;
        let (files, mut last) = (FileSystem { embedded: headers }, None);
        self.produce(devices, options, CL_COMPILE_PROGRAM_FAILURE, |index, log| {
            self.object(index, options, &parsed, &files, &mut last, log)
        })
    }

    /// Returns the new program even if linking fails, since it has the log.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<LogicalDevice>>,
        options: &str,
        inputs: &[Arc<Self>],
    ) -> Result<(Arc<Self>, Result)> {
        let parsed = Options::parse_link(options).map_err(|cause| error!(CL_INVALID_LINKER_OPTIONS, "{cause}"))?;
        let ty = if parsed.create_library { BinaryType::Library } else { BinaryType::Executable };
        let parts = devices.iter().map(|device| Self::parts(inputs, device)).collect::<Result<Vec<_>>>()?;
        let linked: Vec<_> = (0..devices.len()).filter(|&index| !parts[index].is_empty()).collect();
        ensure!(!linked.is_empty(), CL_INVALID_OPERATION, "no input program is a compiled object or a library");
        let program = Self::new(context, devices, Origin::Link);
        let result =
            program.produce(&linked, options, CL_LINK_PROGRAM_FAILURE, |index, _| Binary::link(ty, &parts[index]));
        Ok((program, result))
    }

    /// What each of `inputs` has to link for `device`: something from all of them, or nothing.
    fn parts(inputs: &[Arc<Self>], device: &Arc<LogicalDevice>) -> Result<Vec<Arc<Binary>>> {
        let part = |input: &Arc<Self>| lock(&input.state).builds[position(&input.devices, device)?].binary.clone();
        let parts: Vec<_> = inputs.iter().filter_map(part).filter(|part| part.ty != BinaryType::Executable).collect();
        let (found, all) = (parts.len(), inputs.len());
        ensure!(
            found == 0 || found == all,
            CL_INVALID_OPERATION,
            "only {found} of {all} inputs are objects or libraries"
        );
        Ok(parts)
    }

    /// Bad options fail the build too, so that an application which prints the log shows the cause.
    fn parse(&self, devices: &[usize], options: &str, code: i32) -> Result<Options> {
        Options::parse(options).or_else(|cause| {
            self.produce(devices, options, code, |_, _| Err(format!("error: {cause}\n")))?;
            fail!(code, "{cause}")
        })
    }

    /// The program's own code for a device. `last` lets devices with the same options share one compilation.
    fn object(
        &self,
        index: usize,
        text: &str,
        options: &Options,
        files: &FileSystem,
        last: &mut Option<(Options, Arc<Binary>, String)>,
        log: &mut String,
    ) -> Outcome<Arc<Binary>> {
        let options = Options { extensions: self.devices[index].extensions, ..options.clone() };
        if let Some((_, binary, warnings)) = last.as_ref().filter(|(earlier, ..)| *earlier == options) {
            log.push_str(warnings);
            return Ok(binary.clone());
        }
        let compiled = match &self.origin {
            Origin::Source(source) => unit::compile_source(source, &options, files)?,
            Origin::SpirV(bytes, _) => {
                let constants = Vec::from_iter(lock(&self.state).constants.clone());
                unit::compile_spirv(bytes, &constants, &options)?
            }
            Origin::Binaries(binaries) => return Ok(binaries[index].clone()),
            Origin::Link => unreachable!("a linked program is never compiled"),
        };
        log.push_str(&compiled.log);
        let binary = Binary::object(compiled, text)?;
        Ok(last.insert((options, binary, log.clone())).1.clone())
    }

    /// Replaces each device's build by what `make` gives for it. The program is not locked meanwhile.
    fn produce(
        &self,
        devices: &[usize],
        options: &str,
        failed: i32,
        mut make: impl FnMut(usize, &mut String) -> Outcome<Arc<Binary>>,
    ) -> Result {
        self.begin(devices, options)?;
        let mut result = Ok(());
        for &index in devices {
            let mut build = Build::new(CL_BUILD_SUCCESS, options);
            let mut attempt = || {
                let binary = make(index, &mut build.log)?;
                if binary.ty == BinaryType::Executable {
                    build.executable = Some(Executable::load(&binary, &self.devices[index])?);
                }
                build.binary = Some(binary);
                Ok(())
            };
            if let Err(log) = catch_panic(|| Ok(attempt())).unwrap_or_else(|panic| Err(format!("error: {panic}\n"))) {
                let first = log.lines().find(|line| line.contains("error")).unwrap_or_default();
                result = Err(error!(failed, "{first} (the build log has more)"));
                build.log.push_str(&log);
                build.status = CL_BUILD_ERROR;
            }
            lock(&self.state).builds[index] = build;
        }
        result
    }

    fn begin(&self, devices: &[usize], options: &str) -> Result {
        let code = CL_INVALID_OPERATION;
        let mut state = lock(&self.state);
        ensure!(Arc::strong_count(&self.attachment) == 1, code, "the program still has kernels");
        let busy = devices.iter().any(|&index| state.builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!busy, code, "another build of the program has not finished");
        devices.iter().for_each(|&index| state.builds[index] = Build::new(CL_BUILD_IN_PROGRESS, options));
        Ok(())
    }
}
