//! Constant expressions. They are lowered like any other, into a function that is thrown away, and the builder folds
//! them: so a constant cannot differ from what the same expression gives at run time.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use weft_ir::{self as ir, CastOp, GlobalId, Linkage, Op, Relocation, Space, Value};
use weft_preprocess::Loc;

use super::places::{Address, constant_data};
use super::{Lowerer, Unit};
use crate::tree::{Ex, Init, Kind, Reach, Variable};
use crate::types::Type;

pub type Lanes = SmallVec<[u64; 4]>;

/// The initial content of a variable.
#[derive(Default)]
pub struct Content {
    pub data: Vec<u8>,
    /// The variable whose address is added at each offset.
    pointers: BTreeMap<u64, GlobalId>,
}

impl<'a> Unit<'a> {
    /// The bits of each lane of `e`, if they are known without running the program.
    pub fn evaluate(&mut self, e: Ex<'a>) -> Option<Lanes> {
        match e.kind {
            _ if e.reach == Reach::Effects || e.ty.lane().is_none() => None,
            Kind::Literal(bits) => Some(Lanes::from_elem(bits, e.ty.lanes().into())),
            _ => self.scratch(|lowerer| lowerer.values(e).iter().map(|&v| lowerer.b.function.as_const(v)).collect()),
        }
    }

    /// The bytes that `init` gives, or the place of an item that is not constant.
    pub fn content(&mut self, init: &'a Init<'a>) -> Result<Content, Loc> {
        self.scratch(|lowerer| {
            let mut content = Content::default();
            for &(offset, value) in init.items {
                lowerer.add_content(&mut content, offset, value).ok_or(value.loc)?;
            }
            Ok(content)
        })
    }

    fn scratch<T>(&mut self, work: impl FnOnce(&mut Lowerer<'a, '_>) -> T) -> T {
        let sources = self.sources.take();
        let result = work(&mut Lowerer::new(self, &mut ir::Function::new("", Linkage::Internal, &[], &[])));
        self.sources = sources;
        result
    }
}

impl Content {
    pub fn relocations(&self) -> Vec<Relocation> {
        self.pointers.iter().map(|(&offset, &target)| Relocation { offset, target }).collect()
    }

    fn put(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        self.pointers.extract_if(offset.saturating_sub(7)..range.end as u64, |_, _| true).for_each(drop);
        self.data.resize(self.data.len().max(range.end), 0);
        self.data[range].copy_from_slice(bytes);
    }
}

impl<'a> Lowerer<'a, '_> {
    fn add_content(&mut self, content: &mut Content, offset: u64, e: Ex<'a>) -> Option<()> {
        if e.ty.is_error() {
            return Some(());
        }
        if e.reach == Reach::Effects {
            return None;
        }
        if e.ty.is_aggregate() {
            return self.add_copy(content, offset, e);
        }
        let size = e.ty.lane()?.bits().div_ceil(8) as usize;
        for (offset, value) in (offset..).step_by(size).zip(self.values(e)) {
            let (target, bits) = self.relocatable(value).filter(|(target, _)| target.is_none() || size == 8)?;
            content.put(offset, &bits.to_le_bytes()[..size]);
            content.pointers.extend(target.map(|target| (offset, target)));
        }
        Some(())
    }

    /// Adds the content of a struct in constant memory.
    fn add_copy(&mut self, content: &mut Content, offset: u64, e: Ex<'a>) -> Option<()> {
        let address = self.address(e);
        let pointer = self.pointer(address);
        let (target, start) = self.relocatable(pointer)?;
        let global = &self.unit.module.globals[target?];
        let range = start..start.checked_add(e.ty.size()?).filter(|&end| end <= global.size)?;
        if global.space != Space::Constant || global.linkage == Linkage::Import {
            return None;
        }
        let bytes: Vec<u8> = range.clone().map(|at| global.data.get(at as usize).copied().unwrap_or(0)).collect();
        content.put(offset, &bytes);
        let inside = global.relocations.iter().filter(|relocation| range.contains(&relocation.offset));
        content.pointers.extend(inside.map(|relocation| (relocation.offset - start + offset, relocation.target)));
        Some(())
    }

    /// `value` as a number, or as an offset from a variable that lasts as long as the program.
    fn relocatable(&self, mut value: Value) -> Option<(Option<GlobalId>, u64)> {
        let mut offset = 0u64;
        loop {
            let inst = &self.b.function[value];
            match inst.op {
                Op::Const(bits) => return Some((None, offset.wrapping_add(bits))),
                Op::Global(global) if inst.ty.space() != Some(Space::Local) => return Some((Some(global), offset)),
                Op::PtrAdd => offset = offset.wrapping_add(self.b.function.as_const(inst.args[1])?),
                Op::Cast(CastOp::Space | CastOp::Bitcast) => {}
                _ => return None,
            }
            value = inst.args[0];
        }
    }

    /// Moves a private array that only ever holds its constant initialiser to constant memory, so that work-items
    /// share it and none has to fill it.
    pub(super) fn table(&mut self, variable: &'a Variable<'a>, init: &'a Init<'a>) -> Option<Address> {
        // One that is mostly zeros could be far larger than its source.
        let (ty, largest) = (variable.ty.get(), 1024 + 128 * init.items.len() as u64);
        let size = ty.ty.size().filter(|size| matches!(ty.ty, Type::Array(_)) && (1..=largest).contains(size))?;
        if variable.is_address_taken.get() || variable.is_written.get() || init.reach() != Reach::Constants {
            return None;
        }
        let data = self.unit.content(init).ok()?.data;
        let global = self.unit.module.globals.push(constant_data(variable.name, data, size, ty.align()));
        Some(Address::new(self.b.global(global, Space::Constant), ty.align()))
    }
}
