//! The types and constants that need no declaration. Each is made when a program first names it.

use weft_ir::{Access, ImageKind};
use weft_preprocess::{Loc, Symbol, Version};

use super::{Checker, Meaning};
use crate::records::{Field, Packing, Record};
use crate::types::{Alias, Array, Opaque, Qualified, Scalar, Type};

#[derive(Clone, Copy)]
enum Entry {
    DeviceSized(Scalar),
    Integer(Scalar),
    Atomic(Scalar),
    Opaque(Opaque),
    NdRange,
    Constant(u64, Scalar),
}

/// The entry, and the first version that has it.
fn entry(name: &str) -> Option<(Entry, Version)> {
    let always = match name {
        "size_t" | "uintptr_t" => Some(Entry::DeviceSized(Scalar::ULong)),
        "ptrdiff_t" | "intptr_t" => Some(Entry::DeviceSized(Scalar::Long)),
        "cl_mem_fence_flags" | "memory_scope" | "memory_order" => Some(Entry::Integer(Scalar::UInt)),
        "sampler_t" => Some(Entry::Opaque(Opaque::Sampler)),
        "event_t" => Some(Entry::Opaque(Opaque::Event)),
        "false" => Some(Entry::Constant(0, Scalar::Bool)),
        "true" => Some(Entry::Constant(1, Scalar::Bool)),
        "memory_scope_work_item" | "memory_order_relaxed" => Some(Entry::Constant(0, Scalar::Int)),
        "memory_scope_work_group" => Some(Entry::Constant(1, Scalar::Int)),
        "memory_scope_device" | "memory_order_acquire" => Some(Entry::Constant(2, Scalar::Int)),
        "memory_scope_all_svm_devices" | "memory_scope_all_devices" => Some(Entry::Constant(3, Scalar::Int)),
        "memory_order_release" => Some(Entry::Constant(3, Scalar::Int)),
        "memory_scope_sub_group" | "memory_order_acq_rel" => Some(Entry::Constant(4, Scalar::Int)),
        "memory_order_seq_cst" => Some(Entry::Constant(5, Scalar::Int)),
        _ => name.parse::<ImageKind>().ok().map(|kind| Entry::Opaque(Opaque::Image(kind, Access::ReadOnly))),
    };
    if let Some(entry) = always {
        return Some((entry, Version::Cl10));
    }
    let entry = match name {
        "queue_t" => Entry::Opaque(Opaque::Queue),
        "clk_event_t" => Entry::Opaque(Opaque::DeviceEvent),
        "reserve_id_t" => Entry::Opaque(Opaque::ReserveId),
        "ndrange_t" => Entry::NdRange,
        "kernel_enqueue_flags_t" | "clk_profiling_info" => Entry::Integer(Scalar::Int),
        _ => match name.strip_prefix("atomic_")? {
            "flag" => Entry::Atomic(Scalar::Int),
            "size_t" | "uintptr_t" => Entry::Atomic(Scalar::ULong),
            "ptrdiff_t" | "intptr_t" => Entry::Atomic(Scalar::Long),
            plain => match Type::named(plain)? {
                Type::Scalar(scalar) if scalar >= Scalar::Int => Entry::Atomic(scalar),
                _ => return None,
            },
        },
    };
    Some((entry, Version::Cl20))
}

/// The version that first predefines `name`.
pub fn first_version(name: &str) -> Option<Version> {
    entry(name).map(|(_, version)| version)
}

impl<'a> Checker<'a> {
    pub fn meaning(&mut self, name: Symbol) -> Meaning<'a> {
        if let Meaning::Unasked = self.scopes.meaning(name) {
            let meaning = self.predefined(self.text(name));
            self.scopes.predefine(name, meaning);
        }
        self.scopes.meaning(name)
    }

    fn predefined(&mut self, name: &'a str) -> Meaning<'a> {
        if let Some(ty) = Type::named(name) {
            return Meaning::Type(self.arena.alloc(Qualified::from(ty)));
        }
        let Some((entry, _)) = entry(name).filter(|&(_, since)| since <= self.options.version) else {
            return Meaning::Nothing;
        };
        let ty = match entry {
            Entry::Constant(bits, scalar) => return Meaning::Constant(bits, scalar),
            Entry::DeviceSized(scalar) | Entry::Integer(scalar) => Type::Scalar(scalar),
            Entry::Atomic(scalar) => Type::Atomic(scalar),
            Entry::Opaque(opaque) => Type::Opaque(opaque),
            Entry::NdRange => self.ndrange(),
        };
        let alias =
            self.arena.alloc(Alias { name, align: None, is_device_sized: matches!(entry, Entry::DeviceSized(_)) });
        Meaning::Type(self.arena.alloc(Qualified { alias: Some(alias), ..ty.into() }))
    }

    pub(super) fn ndrange(&mut self) -> Type<'a> {
        *self.ndrange.get_or_insert_with(|| {
            let alias = self.arena.alloc(Alias { name: "size_t", align: None, is_device_sized: true });
            let element = Qualified { alias: Some(alias), ..Type::ULONG.into() };
            let sizes = Type::Array(self.arena.alloc(Array { element, length: Some(3) }));
            let fields =
                [("dimensions", Type::ULONG), ("offset", sizes), ("global_size", sizes), ("local_size", sizes)];
            let member = |(name, ty): (_, Type<'a>)| {
                (Field { name, loc: Loc::NONE, ty: ty.into(), offset: 0 }, Packing::default())
            };
            let record = self.arena.alloc(Record::new(false, Some("ndrange_t")));
            record.define(self.arena, &fields.map(member), Packing::default());
            Type::Record(record)
        })
    }
}
