//! What passes know about the world outside the function they work on.

use std::sync::LazyLock;

use weft_ir::image::Descriptor;
use weft_ir::launch::{ArgFact, Facts};
use weft_ir::{
    EntitySet, FuncId, Function, Global, GlobalId, Kernel, Linkage, Op, ParamKind, PrimaryMap, Space, Type, Value,
};

use crate::analysis::alias::split_offset;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub globals: &'a PrimaryMap<GlobalId, Global>,
    pub facts: &'a Facts,
    /// What is known of the function's parameters, if anything.
    pub args: &'a [ArgFact],
    /// The kernel that the function is the body of.
    pub kernel: Option<&'a Kernel>,
    /// The functions whose results depend on their arguments and constant memory alone, and that have no effect.
    pub pure: &'a EntitySet<FuncId>,
    /// The code is for a GPU's threads, and not for vector lanes.
    pub is_gpu: bool,
}

impl<'a> Context<'a> {
    /// That of a function about which nothing is known but its launch.
    pub fn plain(globals: &'a PrimaryMap<GlobalId, Global>, facts: &'a Facts) -> Self {
        static NONE: LazyLock<EntitySet<FuncId>> = LazyLock::new(EntitySet::new);
        Self { globals, facts, args: &[], kernel: None, pure: &NONE, is_gpu: false }
    }

    /// Whether an instruction must run even if its result is unused.
    pub fn has_effect(&self, op: Op) -> bool {
        match op {
            Op::Call(callee) => !self.pure.contains(callee),
            _ => op.has_effect(),
        }
    }

    /// The bits that a load of one lane from `pointer` always gives.
    pub fn constant_at(&self, function: &Function, pointer: Value, ty: Type) -> Option<u64> {
        if function[pointer].ty.space() != Some(Space::Constant) || ty.is_vector() {
            return None;
        }
        let (base, offset) = split_offset(function, pointer);
        let first = u64::try_from(offset).ok()?;
        let end = first + u64::from(ty.bytes());
        let (data, size) = match function[base].op {
            Op::Global(id) => {
                let global = self.globals.get(id).filter(|global| global.linkage != Linkage::Import)?;
                let relocated = global.relocations.iter().any(|to| to.offset < end && first < to.offset + 8);
                (&global.data[..], if relocated { 0 } else { global.size })
            }
            _ => self.leading(function, base).map(|bytes| (bytes, bytes.len() as u64))?,
        };
        let byte = |at: u64| u64::from(data.get(at as usize).copied().unwrap_or(0));
        (end <= size).then(|| (first..end).rev().fold(0, |bits, at| bits << 8 | byte(at)))
    }

    /// The first bytes of what a parameter points to.
    pub fn leading(&self, function: &Function, param: Value) -> Option<&[u8]> {
        match self.args.get(argument(function, param)?)? {
            ArgFact::Leading(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Whether an instruction may run where the program would not have run it.
    pub fn can_speculate(&self, function: &Function, value: Value) -> bool {
        let inst = &function[value];
        match inst.op {
            Op::Load(memory) => !memory.volatile && self.is_readable(function, inst.args[0], inst.ty.bytes()),
            op => op.is_pure(),
        }
    }

    fn is_readable(&self, function: &Function, pointer: Value, bytes: u32) -> bool {
        let (base, offset) = split_offset(function, pointer);
        let size = match function[base].op {
            Op::Slot(slot) => function.slots[slot].size,
            Op::Global(id) => self.globals.get(id).map_or(0, |global| global.size),
            _ => match argument(function, base).zip(self.kernel).map(|(index, kernel)| kernel.params[index].kind) {
                Some(ParamKind::Bytes { size, .. }) => size.into(),
                // An image whose format is known is not null.
                Some(ParamKind::Image(..)) if self.leading(function, base).is_some() => size_of::<Descriptor>() as u64,
                _ => 0,
            },
        };
        u64::try_from(offset).is_ok_and(|offset| offset + u64::from(bytes) <= size)
    }
}

/// Which of the function's parameters `value` is.
fn argument(function: &Function, value: Value) -> Option<usize> {
    (function[value].op == Op::Param).then(|| function.params().iter().position(|&param| param == value))?
}
