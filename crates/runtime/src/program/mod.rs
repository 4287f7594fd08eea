//! Programs: building, compiling and linking for each of their devices.
//!
//! A build ends with linked IR. Machine code is a device's business, at a kernel's first launch. Whatever needs the
//! result of a build that is under way waits for it.

mod binary;
mod job;
mod unit;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

pub use binary::{Binary, BinaryType};
pub use job::Job;
use job::Pending;
use opencl_sys::*;
use unit::Outcome;
use weft_ir::{Linkage, Module, Space};
use weft_preprocess::{FileSystem, Options};

use crate::context::position;
use crate::device::{DeviceKernel, DeviceProgram, Failure};
use crate::error::catch_panic;
use crate::handle::{Identity, object};
use crate::process::{lock, nanoseconds};
use crate::{Context, LogicalDevice, Result, ensure, error, fail, profile};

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

/// The name and the text of each embedded header.
pub type Headers = Vec<(String, Vec<u8>)>;

#[derive(Default)]
struct State {
    /// One for each device.
    builds: Vec<Build>,
    /// For sub-devices that have no build of their own, that of the device which they are part of.
    inherited: Vec<(Arc<LogicalDevice>, Arc<Executable>)>,
    constants: BTreeMap<u32, u64>,
}

#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Executable>>,
    pending: Option<Pending>,
}

impl Build {
    fn new(status: cl_build_status, options: &str) -> Self {
        Self { status, options: options.into(), log: String::new(), binary: None, executable: None, pending: None }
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

/// What the compilations of one program for several devices share.
struct Compilation {
    text: String,
    options: Options,
    files: FileSystem,
    constants: Vec<(u32, u64)>,
    /// The latest result and its warnings, for the next device with the same options.
    last: Option<(Options, Arc<Binary>, String)>,
}

impl Compilation {
    /// The program's own code for the device with this index.
    fn object(&mut self, program: &Program, index: usize, log: &mut String) -> Outcome<Arc<Binary>> {
        let options = unit::for_device(self.options.clone(), program.devices[index].extensions);
        if let Some((_, binary, warnings)) = self.last.as_ref().filter(|(earlier, ..)| *earlier == options) {
            log.push_str(warnings);
            return Ok(binary.clone());
        }
        let compiled = match &program.origin {
            Origin::Source(source) => unit::compile_source(source, &options, &self.files)?,
            Origin::SpirV(bytes, _) => unit::compile_spirv(bytes, &self.constants, &options)?,
            Origin::Binaries(binaries) => return Ok(binaries[index].clone()),
            Origin::Link => unreachable!("a linked program is never compiled"),
        };
        log.push_str(&compiled.log);
        let binary = Binary::object(compiled, &self.text)?;
        Ok(self.last.insert((options, binary, log.clone())).1.clone())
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

    /// The state once no build is under way.
    fn settled(&self) -> MutexGuard<'_, State> {
        loop {
            let state = lock(&self.state);
            let Some(job) = state.builds.iter().find_map(|build| build.pending.as_ref()?.job()) else { return state };
            drop(state);
            // Whoever began the build reports its failure.
            let _ = job.wait();
        }
    }

    /// The place of `device` in [`Self::devices`], or else that of one of its sub-devices.
    fn index_for(&self, device: Arc<LogicalDevice>) -> Result<usize> {
        position(&self.devices, &device).map_or_else(|| Ok(self.device_indices(&[device])?[0]), Ok)
    }

    /// The build for `device` as it is now, which may be in progress.
    pub fn current_build(&self, device: Arc<LogicalDevice>) -> Result<Build> {
        let index = self.index_for(device)?;
        let build = lock(&self.state).builds[index].clone();
        Ok(if build.pending.as_ref().is_some_and(Pending::is_orphaned) {
            self.settled().builds[index].clone()
        } else {
            build
        })
    }

    pub fn finished_build(&self, device: Arc<LogicalDevice>) -> Result<Build> {
        self.index_for(device).map(|index| self.settled().builds[index].clone())
    }

    /// One for each device.
    pub fn builds(&self) -> Vec<Build> {
        self.settled().builds.clone()
    }

    /// What was built for `device`, or else for the nearest device that it is part of.
    pub(crate) fn executable(&self, device: &Arc<LogicalDevice>) -> Option<Arc<Executable>> {
        let mut state = self.settled();
        let (owner, build) = device.lineage().find_map(|whole| {
            let build = &state.builds[position(&self.devices, whole)?];
            build.executable.is_some().then_some((whole, build))
        })?;
        if Arc::ptr_eq(owner, device) {
            return build.executable.clone();
        }
        if let Some((_, known)) = state.inherited.iter().find(|(part, _)| Arc::ptr_eq(part, device)) {
            return Some(known.clone());
        }
        let executable = Executable::load(build.binary.as_ref()?, device).ok()?;
        state.inherited.push((device.clone(), executable.clone()));
        Some(executable)
    }

    /// The module of some device's executable.
    pub fn module(&self) -> Result<Arc<Module>> {
        let module = self.settled().builds.iter().find_map(|build| Some(build.executable.as_ref()?.module.clone()));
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

    /// Begins to build an executable for the devices with these indices.
    pub fn build(self: &Arc<Self>, devices: Vec<usize>, options: &str) -> Result<Job> {
        ensure!(!matches!(self.origin, Origin::Link), CL_INVALID_OPERATION, "a linked program cannot be built again");
        let mut compilation = self.compilation(&devices, options, Vec::new(), CL_INVALID_BUILD_OPTIONS)?;
        self.begin(devices, options, CL_BUILD_PROGRAM_FAILURE, move |program, index, log| {
            Binary::link(BinaryType::Executable, &[compilation.object(program, index, log)?])
        })
    }

    pub fn compile(self: &Arc<Self>, devices: Vec<usize>, options: &str, headers: Headers) -> Result<Job> {
        let has_source = matches!(self.origin, Origin::Source(_) | Origin::SpirV(..));
        ensure!(has_source, CL_INVALID_OPERATION, "the program has no source or SPIR-V to compile");
        let mut compilation = self.compilation(&devices, options, headers, CL_INVALID_COMPILER_OPTIONS)?;
        self.begin(devices, options, CL_COMPILE_PROGRAM_FAILURE, move |program, index, log| {
            compilation.object(program, index, log)
        })
    }

    /// The new program has the log even if its job fails.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<LogicalDevice>>,
        options: &str,
        inputs: &[Arc<Self>],
    ) -> Result<(Arc<Self>, Job)> {
        let parsed = Options::parse_link(options).map_err(|cause| error!(CL_INVALID_LINKER_OPTIONS, "{cause}"))?;
        let ty = if parsed.create_library { BinaryType::Library } else { BinaryType::Executable };
        let parts = devices.iter().map(|device| Self::parts(inputs, device)).collect::<Result<Vec<_>>>()?;
        let linked: Vec<_> = (0..devices.len()).filter(|&index| !parts[index].is_empty()).collect();
        ensure!(!linked.is_empty(), CL_INVALID_OPERATION, "no input program is a compiled object or a library");
        let program = Self::new(context, devices, Origin::Link);
        let link = move |_: &Self, index: usize, _: &mut String| Binary::link(ty, &parts[index]);
        program.begin(linked, options, CL_LINK_PROGRAM_FAILURE, link).map(|job| (program, job))
    }

    /// What each of `inputs` has to link for `device`: something from all of them, or nothing.
    fn parts(inputs: &[Arc<Self>], device: &Arc<LogicalDevice>) -> Result<Vec<Arc<Binary>>> {
        let part = |input: &Arc<Self>| {
            let state = input.settled();
            device.lineage().find_map(|whole| state.builds[position(&input.devices, whole)?].binary.clone())
        };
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
    fn compilation(self: &Arc<Self>, devices: &[usize], text: &str, headers: Headers, bad: i32) -> Result<Compilation> {
        let options = Options::parse(text).or_else(|cause| {
            let log = format!("error: {cause}\n");
            self.begin(devices.into(), text, bad, move |_, _, _| Err(log.clone()))?.wait()?;
            fail!(bad, "{cause}")
        })?;
        let constants = Vec::from_iter(lock(&self.state).constants.clone());
        Ok(Compilation { text: text.into(), options, files: FileSystem { embedded: headers }, constants, last: None })
    }

    /// Marks the devices' builds as under way. The job replaces each by what `make` gives for it, or else fails with
    /// the code `failed`.
    fn begin(
        self: &Arc<Self>,
        devices: Vec<usize>,
        options: &str,
        failed: i32,
        mut make: impl FnMut(&Self, usize, &mut String) -> Outcome<Arc<Binary>> + Send + 'static,
    ) -> Result<Job> {
        let (code, mut state) = (CL_INVALID_OPERATION, lock(&self.state));
        ensure!(Arc::strong_count(&self.attachment) == 1, code, "the program still has kernels");
        let busy = devices.iter().any(|&index| state.builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!busy, code, "another build of the program has not finished");
        let (program, indices, text) = (self.clone(), devices.clone(), options.to_owned());
        let job = Job::new(move || {
            let each = |index| program.produce(index, &text, failed, |log| make(&program, index, log));
            indices.into_iter().map(each).fold(Ok(()), Result::and)
        });
        for index in devices {
            state.builds[index] = Build { pending: Some(job.pending()), ..Build::new(CL_BUILD_IN_PROGRESS, options) };
        }
        state.inherited.clear();
        Ok(job)
    }

    /// Ends one device's build. The program is not locked meanwhile.
    fn produce(
        &self,
        index: usize,
        options: &str,
        failed: i32,
        make: impl FnOnce(&mut String) -> Outcome<Arc<Binary>>,
    ) -> Result {
        let (mut build, mut result) = (Build::new(CL_BUILD_SUCCESS, options), Ok(()));
        let start = nanoseconds();
        let attempt = || {
            let binary = make(&mut build.log)?;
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
        profile::build(self, index, start, &build);
        lock(&self.state).builds[index] = build;
        result
    }
}
