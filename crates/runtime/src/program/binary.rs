//! Compiled objects, libraries and executables, and their stored form, which docs/binary-format.md describes.

use std::sync::{Arc, OnceLock};

use opencl_sys::*;
use serde::{Deserialize, Serialize};
use weft_ir::{Module, calls, link, verify};
use weft_preprocess::{Extensions, MathOptions};

use super::unit::{Compiled, Outcome, Unit};
use crate::build_id::build_id;
use crate::device::CodeOptions;
use crate::{Result, ensure, error};

const MAGIC: &[u8; 8] = b"\x89WeftCL\n";
const FORMAT_VERSION: u32 = 1;
/// The instructions that a kernel may have beyond its whole program's, once its convergent calls are inlined.
const MOST_COPIED: u64 = 500_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryType {
    Object,
    Library,
    Executable,
}

pub struct Binary {
    pub ty: BinaryType,
    pub(crate) units: Vec<Arc<Unit>>,
    pub module: Arc<Module>,
    /// Applications ask for the size and then for the bytes.
    stored: OnceLock<Vec<u8>>,
}

/// What follows the header. The IR comes after it.
#[derive(Serialize, Deserialize)]
struct Contents {
    ty: BinaryType,
    units: Vec<Arc<Unit>>,
    /// The one build that may read the IR.
    writer: Option<Vec<u8>>,
}

impl Binary {
    fn new(ty: BinaryType, units: Vec<Arc<Unit>>, module: Arc<Module>) -> Outcome<Arc<Self>> {
        if ty == BinaryType::Executable {
            let missing = weft_builtins::undefined(&module);
            let missing = missing.map(|name| format!("error: `{name}` is used but never defined\n"));
            let log: String = missing.chain(overgrown_kernels(&module)).collect();
            if !log.is_empty() {
                return Err(log);
            }
        }
        Ok(Arc::new(Self { ty, units, module, stored: OnceLock::new() }))
    }

    pub(super) fn object(compiled: Compiled, options: &str) -> Outcome<Arc<Self>> {
        let unit = Unit { options: options.into(), content: compiled.content };
        Self::new(BinaryType::Object, vec![unit.into()], compiled.module.into())
    }

    pub(super) fn link(ty: BinaryType, parts: &[Arc<Self>]) -> Outcome<Arc<Self>> {
        let module = match parts {
            [only] if only.ty == ty => return Ok(only.clone()),
            [only] => only.module.clone(),
            _ => link_modules(parts.iter().map(|part| &*part.module))?.into(),
        };
        Self::new(ty, parts.iter().flat_map(|part| part.units.clone()).collect(), module)
    }

    pub(super) fn code_options(&self) -> Outcome<CodeOptions> {
        let options = self.units.iter().map(|unit| unit.parsed_options()).collect::<Outcome<Vec<_>>>()?;
        Ok(CodeOptions {
            no_optimisation: options.iter().any(|unit| unit.opt_disable),
            flush_denormals: options.iter().all(|unit| unit.math.contains(MathOptions::DENORMS_ARE_ZERO)),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.stored.get_or_init(|| {
            let contents = Contents { ty: self.ty, units: self.units.clone(), writer: own_writer().map(Vec::from) };
            let body = postcard::to_stdvec(&(contents, &*self.module)).expect("every binary can be serialised");
            let (version, length) = (FORMAT_VERSION.to_le_bytes(), (body.len() as u64).to_le_bytes());
            [&MAGIC[..], &version, &length, blake3::hash(&body).as_bytes(), &body].concat()
        })
    }

    /// Reads what any release stored. One that another build wrote is compiled again.
    pub fn load(bytes: &[u8], extensions: Extensions) -> Result<Arc<Self>> {
        let invalid = |cause: String| error!(CL_INVALID_BINARY, "the binary cannot be used: {}", cause.trim_end());
        let (contents, ir) = postcard::take_from_bytes(checked_body(bytes)?).map_err(|e| invalid(e.to_string()))?;
        let Contents { ty, units, writer } = contents;
        let module = if writer.is_some() && writer.as_deref() == own_writer() {
            Module::from_bytes(ir).map_err(|error| error.to_string()).and_then(verified)
        } else {
            let modules = units.iter().map(|unit| unit.recompile(extensions)).collect::<Outcome<Vec<_>>>();
            modules.and_then(|modules| link_modules(&modules))
        };
        module.and_then(|module| Self::new(ty, units, module.into())).map_err(invalid)
    }
}

/// The checker's IR is not that of other processes, and theirs lacks what it needs.
fn own_writer() -> Option<&'static [u8]> {
    build_id().filter(|_| !crate::check::is_on())
}

/// An error for each kernel that no device could compile in reasonable time.
fn overgrown_kernels(module: &Module) -> impl Iterator<Item = String> {
    let roots = module.kernels.iter().map(|kernel| kernel.function);
    let sizes = calls::flattened_sizes(module, roots, weft_builtins::flattened_size);
    let most = MOST_COPIED + module.functions.values().map(|function| function.values.len() as u64).sum::<u64>();
    module.kernels.iter().filter(move |kernel| sizes[kernel.function] > Some(most)).map(|kernel| {
format!("error: the kernel `{}` is too large: each call that leads to a barrier or a sub-group operation is \
                 inlined, which here copies more than {MOST_COPIED} instructions\n  = help: make such calls from loops\n", kernel.name)
})
}

fn checked_body(bytes: &[u8]) -> Result<&[u8]> {
    let code = CL_INVALID_BINARY;
    let mut rest = bytes.strip_prefix(MAGIC).ok_or_else(|| error!(code, "the binary is not one of WeftCL's"))?;
    let version = u32::from_le_bytes(take(&mut rest)?);
    ensure!(
        version == FORMAT_VERSION,
        code,
        "the binary has format {version}, but this release reads {FORMAT_VERSION}"
    );
    let (length, checksum) = (u64::from_le_bytes(take(&mut rest)?), take::<32>(&mut rest)?);
    let found = rest.len() as u64;
    ensure!(found >= length, code, "the binary is cut short: its body has {found} of {length} bytes");
    let body = &rest[..length as usize];
    ensure!(blake3::hash(body) == checksum, code, "the binary is damaged: its checksum does not match");
    Ok(body)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) =
        bytes.split_first_chunk().ok_or_else(|| error!(CL_INVALID_BINARY, "the binary is cut short"))?;
    *bytes = rest;
    Ok(*first)
}

/// Units that are each sound may not be so together: they may call each other in a circle.
fn link_modules<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Outcome<Module> {
    verified(link::link(modules).map_err(|error| format!("error: {error}\n"))?)
}

fn verified(module: Module) -> Outcome<Module> {
    verify::module(&module).map_err(|error| format!("error: {error}\n"))?;
    Ok(module)
}
