//! Which memory accesses may touch the same bytes.

use weft_ir::cfg::Cfg;
use weft_ir::{CastOp, Flags, Function, GlobalId, Op, SecondaryMap, Slot, Space, Value};

use super::flow;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Variable(GlobalId),
    /// Whatever a parameter of the function points into. It is `alone` if no other parameter points there.
    Param {
        param: Value,
        alone: bool,
    },
    Unknown,
}

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub object: Object,
    pub space: Space,
    /// The address is this pointer plus `offset`.
    pub base: Value,
    pub offset: i64,
    /// Nothing if the access may be anywhere in the object.
    pub size: Option<u32>,
}

/// A pointer as another one plus a constant.
pub fn split_offset(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    while function[pointer].op == Op::PtrAdd
        && let Some(bytes) = function.as_const(function[pointer].args[1])
    {
        (pointer, offset) = (function[pointer].args[0], offset.wrapping_add(bytes as i64));
    }
    (pointer, offset)
}

/// The object of every pointer in a function.
pub struct Aliases {
    objects: SecondaryMap<Value, Option<Object>>,
    is_kernel: bool,
}

impl Aliases {
    /// A kernel's local parameters are known to overlap neither each other nor local variables.
    pub fn new(function: &Function, cfg: &Cfg, is_kernel: bool) -> Self {
        let objects = flow::origins(function, cfg, Object::Unknown, |value| {
            let inst = &function[value];
            match inst.op {
                _ if !inst.ty.is_ptr() => flow::Origin::None,
                Op::Const(0) | Op::Undef => flow::Origin::None,
                Op::Slot(slot) => flow::Origin::Is(Object::Slot(slot)),
                Op::Global(global) => flow::Origin::Is(Object::Variable(global)),
                Op::Param => {
                    let local = is_kernel && inst.ty.space() == Some(Space::Local);
                    flow::Origin::Is(Object::Param {
                        param: value,
                        alone: local || inst.flags.contains(Flags::NO_ALIAS),
                    })
                }
                Op::PtrAdd | Op::Cast(CastOp::Space) => flow::Origin::From(&inst.args[..1]),
                Op::Select => flow::Origin::From(&inst.args[1..]),
                _ => flow::Origin::Is(Object::Unknown),
            }
        });
        Self { objects, is_kernel }
    }

    pub fn object(&self, pointer: Value) -> Object {
        self.objects[pointer].unwrap_or(Object::Unknown)
    }

    /// What a load, store, atomic operation, gather or scatter touches.
    pub fn location(&self, function: &Function, access: Value) -> Option<Location> {
        let inst = &function[access];
        let size = match inst.op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) if inst.ty.is_void() => Some(function[inst.args[1]].ty.bytes()),
            Op::Load(_) | Op::Atomic(..) => Some(inst.ty.bytes()),
            Op::Gather { .. } | Op::Scatter { .. } => None,
            _ => return None,
        };
        let pointer = function.resolve(inst.args[0]);
        let (base, offset) = split_offset(function, pointer);
        Some(Location { object: self.object(pointer), space: function[pointer].ty.space()?, base, offset, size })
    }

    /// Whether two accesses of one work-item may share a byte, where a `base` that they share has the same value.
    pub fn may_overlap(&self, a: &Location, b: &Location) -> bool {
        match (a.size, b.size) {
            (Some(a_size), Some(b_size)) if a.base == b.base => {
                let gap = b.offset.wrapping_sub(a.offset);
                gap < a_size.into() && gap > -i64::from(b_size)
            }
            _ => self.may_share_object(a, b),
        }
    }

    /// Whether two accesses may be to one object. Constant memory counts as apart from the rest: nothing may write it.
    pub fn may_share_object(&self, a: &Location, b: &Location) -> bool {
        if a.space != b.space && a.space != Space::Generic && b.space != Space::Generic {
            return false;
        }
        match (a.object, b.object) {
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            (Object::Param { param, alone }, Object::Param { param: other, alone: other_alone }) => {
                param == other || !(alone || other_alone)
            }
            (Object::Param { .. }, Object::Variable(_)) | (Object::Variable(_), Object::Param { .. }) => {
                !(self.is_kernel && (a.space == Space::Local || b.space == Space::Local))
            }
            (a, b) => a == b,
        }
    }
}
