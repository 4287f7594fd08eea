//! Kernel objects and their arguments.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use opencl_sys::*;
use weft_ir::{Access, KernelAttributes, KernelParam, Module, ParamKind, Qualifiers, Space};

use crate::device::{Arg, Extent, KernelInfo};
use crate::handle::{self, Identity, object};
use crate::memory::MemoryKind;
use crate::process::lock;
use crate::program::{Executable, named_kernels};
use crate::{LogicalDevice, Memory, Program, Queue, Result, Sampler, ensure, error, fail};

pub struct Kernel {
    identity: Identity,
    pub program: Arc<Program>,
    module: Arc<Module>,
    index: usize,
    /// For each device of the context, its executable and the kernel's index there.
    executables: Vec<Option<(Arc<Executable>, usize)>>,
    args: Mutex<Vec<ArgValue>>,
    _attachment: Arc<()>,
}
object!(Kernel, "kernel", CL_INVALID_KERNEL, |kernel| Some(&kernel.program.context));

#[derive(Clone)]
pub enum ArgValue {
    Unset,
    /// Something that needs nothing kept alive.
    Plain(Arg),
    /// The bytes, and where in them the aligned value starts.
    Bytes(Arc<[u8]>, usize),
    /// Being an argument does not keep an object alive; being enqueued does.
    Memory(Weak<Memory>),
}

impl ArgValue {
    fn word(word: u64) -> Self {
        Self::Plain(Arg { word, object: Extent::default() })
    }

    fn bytes(value: &[u8], align: usize) -> Self {
        let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, value.len() + align).collect();
        let start = bytes.as_ptr().align_offset(align);
        Arc::make_mut(&mut bytes)[start..][..value.len()].copy_from_slice(value);
        Self::Bytes(bytes, start)
    }
}

/// Up to eight bytes as a number.
pub(crate) fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The start of a sentence about an argument.
pub(crate) struct Subject<'a>(&'a weft_ir::Kernel, usize);

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(kernel, index) = *self;
        let param = &kernel.params[index];
        let prefix = match param.kind {
            ParamKind::Pointer(space) => format!("{space} "),
            ParamKind::Image(_, access) => format!("{access} "),
            ParamKind::Pipe(access) => format!("{access} pipe "),
            _ => String::new(),
        };
        write!(f, "argument {index} of `{}` is `{prefix}{} {}`", kernel.name, param.type_name, param.name)
    }
}

impl Kernel {
    pub fn named(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let module = program.module()?;
        let Some((index, _)) = named_kernels(&module).find(|kernel| kernel.1 == name) else {
            let names: Vec<_> = named_kernels(&module).take(8).map(|(_, name)| name).collect();
            fail!(CL_INVALID_KERNEL_NAME, "the program has no kernel `{name}`; its kernels include {names:?}");
        };
        Self::new(program, module, index)
    }

    /// Leaves out those that differ between devices.
    pub fn all(program: &Arc<Program>) -> Result<Vec<Arc<Self>>> {
        let module = program.module()?;
        Ok(named_kernels(&module).filter_map(|(index, _)| Self::new(program, module.clone(), index).ok()).collect())
    }

    fn new(program: &Arc<Program>, module: Arc<Module>, index: usize) -> Result<Arc<Self>> {
        let kernel = &module.kernels[index];
        let locate = |executable: Arc<Executable>| {
            let others = &executable.module.kernels;
            let is_same = |&at: &usize| others.get(at).is_some_and(|other| other.name == kernel.name);
            let found = std::iter::once(index).chain(0..others.len()).find(is_same);
            let Some(at) = found.filter(|&at| others[at].params == kernel.params) else {
                fail!(CL_INVALID_KERNEL_DEFINITION, "`{}` differs between the program's devices", kernel.name);
            };
            Ok((executable, at))
        };
        let devices = program.context.devices.iter();
        let executables =
            devices.map(|device| program.executable(device).map(locate).transpose()).collect::<Result<_>>()?;
        let args = Mutex::new(vec![ArgValue::Unset; kernel.params.len()]);
        let (program, _attachment) = (program.clone(), program.attachment.clone());
        Ok(Arc::new(Self { identity: Identity::default(), program, module, index, executables, args, _attachment }))
    }

    /// Another kernel object with the same arguments.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let twin = Self::new(&self.program, self.module.clone(), self.index)?;
        twin.args().clone_from(&self.args());
        Ok(twin)
    }

    pub fn signature(&self) -> &weft_ir::Kernel {
        &self.module.kernels[self.index]
    }

    pub fn args(&self) -> MutexGuard<'_, Vec<ArgValue>> {
        lock(&self.args)
    }

    pub(crate) fn subject(&self, index: usize) -> Subject<'_> {
        Subject(self.signature(), index)
    }

    pub fn param(&self, index: usize) -> Result<&KernelParam> {
        let weft_ir::Kernel { name, params, .. } = self.signature();
        let count = params.len();
        params
            .get(index)
            .ok_or_else(|| error!(CL_INVALID_ARG_INDEX, "`{name}` has {count} arguments, so no index {index}"))
    }

    /// The executable for the device with this index in the context, and the kernel's index in it.
    pub(crate) fn executable(&self, device_index: usize) -> Result<(&Arc<Executable>, usize)> {
        let Some((executable, index)) = &self.executables[device_index] else {
            fail!(CL_INVALID_PROGRAM_EXECUTABLE, "`{}` has not been built for the device", self.signature().name);
        };
        Ok((executable, *index))
    }

    /// What the kernel is like on `device`, which may be left out if the program has only one.
    pub fn on_device(&self, device: Option<Arc<LogicalDevice>>) -> Result<(&KernelAttributes, KernelInfo)> {
        let device = match (&device, &self.program.devices[..]) {
            (Some(device), _) | (None, [device]) => device,
            _ => fail!(CL_INVALID_DEVICE, "the device is null, but the kernel's program has several"),
        };
        let found = self.executable(self.program.context.device_index(device)?);
        let (executable, index) = found.map_err(|error| error.with_code(CL_INVALID_DEVICE))?;
        Ok((&executable.module.kernels[index].attributes, executable.kernel(index)?.info()))
    }

    /// The sum of the sizes given for `local` arguments.
    pub fn local_argument_bytes(&self, args: &[ArgValue]) -> u64 {
        self.signature().params.iter().zip(args).fold(0, |sum: u64, pair| match (pair.0.kind, pair.1) {
            (ParamKind::Pointer(Space::Local), ArgValue::Plain(size)) => sum.saturating_add(size.word),
            _ => sum,
        })
    }

    /// Checks what `clSetKernelArg` was given. `read` gives that many of the value's bytes, unless it is null.
    pub fn arg_value<'a>(
        &self,
        index: usize,
        size: usize,
        read: impl Fn(usize) -> Option<&'a [u8]>,
    ) -> Result<ArgValue> {
        let (param @ &KernelParam { kind, .. }, subject) = (self.param(index)?, self.subject(index));
        let is_null = read(0).is_none();
        let wanted = match kind {
            ParamKind::Pointer(Space::Local) => {
                ensure!(is_null, CL_INVALID_ARG_VALUE, "{subject}, which takes a size and a null value");
                self.check_size(index, size).map_err(|cause| error!(cause.code(), "{subject}, but {cause}"))?;
                return Ok(ArgValue::word(size as u64));
            }
            ParamKind::Pointer(_) if is_null => return Ok(ArgValue::word(0)),
            ParamKind::Scalar(ty) => ty.bytes() as usize,
            ParamKind::Bytes { size, .. } => size as usize,
            _ => size_of::<usize>(),
        };
        ensure!(size == wanted, CL_INVALID_ARG_SIZE, "{subject}, which takes {wanted} bytes, but {size} were given");
        let value = read(size);
        let given = || value.ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "{subject}, but the value is null"));
        let handle = || value.map_or(0, word) as usize;
        let object = match kind {
            ParamKind::Scalar(_) => return Ok(ArgValue::word(word(given()?))),
            ParamKind::Bytes { align, .. } => return Ok(ArgValue::bytes(given()?, align as usize)),
            ParamKind::Pointer(_) if handle() == 0 => return Ok(ArgValue::word(0)),
            ParamKind::Sampler => self.sampler_value(handle()),
            ParamKind::Queue => self.queue_value(handle()),
            ParamKind::Pointer(_) | ParamKind::Image(..) | ParamKind::Pipe(_) => {
                self.memory_value(index, param, handle())
            }
        };
        object.map_err(|cause| error!(cause.code(), "{subject}, but {cause}"))
    }

    fn sampler_value(&self, handle: usize) -> Result<ArgValue> {
        let sampler = handle::lookup::<Sampler>(handle)?;
        self.program.context.ensure_owns(&*sampler)?;
        Ok(ArgValue::word(sampler.bits.into()))
    }

    fn queue_value(&self, handle: usize) -> Result<ArgValue> {
        let queue = handle::lookup::<Queue>(handle).map_err(|error| error.with_code(CL_INVALID_DEVICE_QUEUE))?;
        ensure!(queue.is_on_device(), CL_INVALID_DEVICE_QUEUE, "the queue was created without CL_QUEUE_ON_DEVICE");
        self.program.context.ensure_owns(&*queue)?;
        Ok(ArgValue::word(handle as u64))
    }

    fn check_size(&self, index: usize, size: usize) -> Result {
        let limit = self.signature().attributes.max_byte_offsets.get(&index).copied().unwrap_or(u64::MAX);
        let fits = (size as u64).saturating_sub(1) <= limit;
        ensure!(fits, CL_MAX_SIZE_RESTRICTION_EXCEEDED, "{size} bytes reach past its MaxByteOffset of {limit}");
        Ok(())
    }

    fn memory_value(&self, index: usize, param: &KernelParam, handle: usize) -> Result<ArgValue> {
        let memory = handle::lookup::<Memory>(handle)?;
        self.program.context.ensure_owns(&*memory)?;
        self.check_size(index, memory.size)?;
        match (param.kind, &memory.kind) {
            (ParamKind::Pointer(Space::Global), MemoryKind::Buffer)
                if !param.qualifiers.contains(Qualifiers::CONST) =>
            {
                memory.ensure_mutable().map_err(|error| error.with_code(CL_INVALID_ARG_VALUE))?;
            }
            (ParamKind::Pointer(_), MemoryKind::Buffer) | (ParamKind::Pipe(_), MemoryKind::Pipe { .. }) => {}
            (ParamKind::Image(wanted, access), MemoryKind::Image(image)) => {
                ensure!(image.kind() == wanted, CL_INVALID_MEM_OBJECT, "an {} was given", image.kind());
                let (code, flags) = (CL_INVALID_ARG_VALUE, memory.flags);
                ensure!(access == Access::WriteOnly || flags.kernel_may_read(), code, "the image is write-only");
                ensure!(access == Access::ReadOnly || flags.kernel_may_write(), code, "the image is read-only");
            }
            _ => fail!(CL_INVALID_MEM_OBJECT, "{} was given", memory.noun()),
        }
        Ok(ArgValue::Memory(Arc::downgrade(&memory)))
    }

    /// Checks an argument that is given as an address. `not_a_pointer` is the code for a parameter of another kind.
    pub fn pointer_value(&self, index: usize, address: usize, not_a_pointer: i32) -> Result<ArgValue> {
        let is_pointer = matches!(self.param(index)?.kind, ParamKind::Pointer(Space::Global | Space::Constant));
        ensure!(is_pointer, not_a_pointer, "{}, which is not a global or constant pointer", self.subject(index));
        if address == 0 {
            return Ok(ArgValue::word(0));
        }
        let allocation = self.program.context.shared_memory.find(address);
        let object = allocation.map_or(Extent::UNKNOWN, |allocation| allocation.extent());
        Ok(ArgValue::Plain(Arg { word: address as u64, object }))
    }
}
