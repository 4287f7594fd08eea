//! Checks a module once, so that everything after it can trust it. Any input at all is safe to check.
//!
//! In a function:
//!
//! - Every value, block, slot and list that is named exists, in unreachable code too, and aliases form no cycle.
//! - Each value of a reachable block is listed once: a parameter among the parameters, an instruction among the
//!   instructions. Constants and aliases are listed nowhere, and no alias is used.
//! - Every definition dominates its uses.
//! - Every operation has the operands and the result that [`crate::Op`] gives it, and no operand is void.
//! - A `Result` follows its call, with only other results between them.
//! - An edge has an argument of the right type for each parameter of its target, and none leads to the entry.
//! - A branch's condition is one `Bool`, and a return has the function's result types.
//! - Alignments are powers of two, and a declaration has no code.
//!
//! In a module, also:
//!
//! - Every function, variable and file that is named exists, in unused values too, since linking renumbers them all.
//! - Calls and addresses have the types of what they name, and only internal items share a name.
//! - No function reaches itself through calls.
//! - A variable is global, constant or local, and holds its data and its relocations. A local one has neither.
//! - A kernel has its own name, and a defined function that returns nothing and takes what its parameters say.

mod operands;
mod structure;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{FuncId, Function, Global, Kernel, Linkage, Module, Op, ParamKind, Space};

/// The first broken invariant, and where it is.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{item}`: {problem}")]
pub struct Error {
    /// The name of the function, variable or kernel.
    pub item: String,
    pub problem: String,
}

type Check = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($problem:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($problem)+));
        }
    };
}
use ensure;

fn within(item: &str, check: Check) -> Result<(), Error> {
    check.map_err(|problem| Error { item: item.into(), problem })
}

/// Checks all that can be checked without the function's module.
pub fn function(function: &Function) -> Result<(), Error> {
    within(&function.name, structure::ids(function).and_then(|()| structure::code(function, None)))
}

pub fn module(module: &Module) -> Result<(), Error> {
    // Calls look at their callees' parameters, so all ids are checked first.
    for function in module.functions.values() {
        within(&function.name, structure::ids(function).and_then(|()| module_ids(module, function)))?;
    }
    module.functions.values().try_for_each(|f| within(&f.name, structure::code(f, Some(module))))?;
    module.globals.values().try_for_each(|data| within(&data.name, global(module, data)))?;
    module.kernels.iter().try_for_each(|data| within(&data.name, kernel(module, data)))?;
    let is_linked = |(name, linkage)| (linkage != Linkage::Internal).then_some(name);
    distinct("function", module.functions.values().map(|f| (&f.name, f.linkage)).filter_map(is_linked))?;
    distinct("variable", module.globals.values().map(|g| (&g.name, g.linkage)).filter_map(is_linked))?;
    distinct("kernel", module.kernels.iter().map(|kernel| &kernel.name))?;
    match recursive(module) {
        Some(id) => within(&module.functions[id].name, Err("it reaches itself through calls".into())),
        None => Ok(()),
    }
}

fn distinct<'m>(kind: &str, mut names: impl Iterator<Item = &'m String>) -> Result<(), Error> {
    let mut seen = FxHashSet::default();
    names.find(|&name| !seen.insert(name)).map_or(Ok(()), |name| within(name, Err(format!("a second {kind}"))))
}

fn module_ids(module: &Module, function: &Function) -> Check {
    for inst in function.values.values() {
        match inst.op {
            Op::Call(id) if !module.functions.is_valid(id) => return Err(format!("there is no function {id}")),
            Op::Global(id) if !module.globals.is_valid(id) => return Err(format!("there is no variable {id}")),
            _ => {}
        }
    }
    let spans = function.values.values().map(|inst| inst.span).chain(function.blocks.values().map(|block| block.span));
    for span in spans.filter(|span| span.is_known()) {
        ensure!(module.files.is_valid(span.file), "there is no {}", span.file);
    }
    Ok(())
}

fn global(module: &Module, global: &Global) -> Check {
    let Global { space, size, align, data, relocations, .. } = global;
    ensure!(!matches!(space, Space::Private | Space::Generic), "a variable cannot be {space}");
    ensure!(align.is_power_of_two(), "the alignment {align} is no power of two");
    ensure!(data.len() as u64 <= *size, "{} bytes of data do not fit in {size}", data.len());
    ensure!(*space != Space::Local || data.is_empty() && relocations.is_empty(), "a local variable has no content");
    for relocation in relocations {
        ensure!(module.globals.is_valid(relocation.target), "there is no variable {}", relocation.target);
        let fits = relocation.offset.checked_add(8).is_some_and(|end| end <= *size);
        ensure!(fits, "a pointer at offset {} does not fit in {size} bytes", relocation.offset);
    }
    Ok(())
}

fn kernel(module: &Module, kernel: &Kernel) -> Check {
    let function = module.functions.get(kernel.function).filter(|function| function.linkage != Linkage::Import);
    let function = function.ok_or("the kernel's function is not defined")?;
    ensure!(function.returns.is_empty(), "a kernel returns nothing");
    for param in &kernel.params {
        let possible = match param.kind {
            ParamKind::Scalar(ty) => ty.lanes == 1 && (ty.is_int() || ty.is_float()),
            ParamKind::Bytes { align, .. } => align.is_power_of_two(),
            ParamKind::Pointer(space) => !matches!(space, Space::Private | Space::Generic),
            ParamKind::Image(..) | ParamKind::Sampler | ParamKind::Pipe(_) | ParamKind::Queue => true,
        };
        ensure!(possible, "the host cannot pass parameter `{}`", param.name);
    }
    let agree = kernel.params.iter().map(|param| param.kind.ty()).eq(function.param_types());
    ensure!(agree, "the kernel's parameters are not those of its function");
    let attributes = &kernel.attributes;
    let of_sub_groups = attributes.required_sub_group_size.iter().chain(&attributes.required_sub_groups);
    let mut sizes = attributes.required_group_size.iter().flatten().chain(of_sub_groups);
    ensure!(sizes.all(|&size| size != 0), "a required size is zero");
    Ok(())
}

/// A function on a cycle of calls, if there is one.
fn recursive(module: &Module) -> Option<FuncId> {
    #[derive(Clone, Copy, Default)]
    enum Visit {
        #[default]
        New,
        OnPath,
        Done,
    }
    let mut visits = SecondaryMap::<FuncId, Visit>::new();
    let mut pending: Vec<_> = module.functions.keys().map(|id| (id, false)).collect();
    while let Some((id, leaving)) = pending.pop() {
        match visits[id] {
            Visit::OnPath if leaving => visits[id] = Visit::Done,
            Visit::OnPath => return Some(id),
            Visit::Done => {}
            Visit::New => {
                visits[id] = Visit::OnPath;
                pending.push((id, true));
                let function = &module.functions[id];
                pending.extend(function.reachable_insts().filter_map(|value| match function[value].op {
                    Op::Call(callee) => Some((callee, false)),
                    _ => None,
                }));
            }
        }
    }
    None
}
