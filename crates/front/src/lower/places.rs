//! Where values live, and reading, writing and copying them.

use smallvec::{SmallVec, smallvec};
use weft_ir::variables::Variable as Register;
use weft_ir::{self as ir, Args, BinaryOp, CastOp, Global, IntCond, Linkage, Memory, Op, Space, Value};

use super::Lowerer;
use crate::stack;
use crate::tree::{Ex, Init, Kind, StringLiteral, Variable};
use crate::types::Type;

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    pub offset: u64,
    /// Of `base` plus `offset`.
    pub align: u32,
    pub is_volatile: bool,
}

impl Address {
    pub fn new(base: Value, align: u32) -> Self {
        Self { base, offset: 0, align, is_volatile: false }
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), align: common_alignment(self.align, bytes), ..self }
    }

    fn memory(self) -> Memory {
        Memory { align: self.align as u16, volatile: self.is_volatile }
    }
}

fn common_alignment(align: u32, bytes: u64) -> u32 {
    1 << (bytes | u64::from(align)).trailing_zeros()
}

/// Where one scalar is.
#[derive(Clone, Copy)]
pub enum Cell {
    Register(Register),
    Memory(Address),
    /// It has no home, and writing it does nothing.
    Value(Value),
}

type Cells = SmallVec<[Cell; 1]>;

#[derive(Clone)]
pub enum Place {
    /// A whole object.
    Memory(Address),
    Lanes(Cells),
    /// The one of these lanes that an `i32` picks.
    Picked(Cells, Value),
}

impl Place {
    pub fn of_values(values: &[Value]) -> Self {
        Self::Lanes(values.iter().copied().map(Cell::Value).collect())
    }
}

/// The type that a value of type `lane` has in memory.
fn stored(lane: ir::Type) -> ir::Type {
    if lane.is_bool() { ir::Type::I8 } else { lane }
}

fn lane_of(ty: Type) -> ir::Type {
    ty.lane().expect("only scalars and vectors have lanes")
}

type Leaves = SmallVec<[(u64, ir::Type); 16]>;

/// Lists the scalars in an object, and tells whether they are few enough to handle one by one.
fn leaves(ty: Type, offset: u64, found: &mut Leaves) -> bool {
    const MOST: usize = 64;
    let mut run = |lane: ir::Type, count: u64| {
        found.extend((0..count.min(MOST as u64 + 1)).map(|index| (offset + index * u64::from(lane.bytes()), lane)));
        found.len() <= MOST
    };
    match (ty, ty.size().unwrap_or(0)) {
        (Type::Error, _) => false,
        (_, 0) => true,
        (Type::Record(record), size) if record.is_union => {
            let word = common_alignment(ty.align().min(8), size);
            run(ir::Type::int(word * 8), size / u64::from(word))
        }
        (Type::Record(record), _) => {
            record.fields().iter().all(|field| leaves(field.ty.ty, offset + field.offset, found))
        }
        (Type::Array(array), size) => {
            let step = array.element.ty.size().unwrap_or(size);
            (0..size / step).all(|index| leaves(array.element.ty, offset + index * step, found))
        }
        _ => run(stored(lane_of(ty)), ty.lanes().into()),
    }
}

impl<'a> Lowerer<'a, '_> {
    /// The object that `e` designates, or a temporary one with its value.
    pub(super) fn place(&mut self, e: Ex<'a>) -> Place {
        let mut place = stack::deeper(|| self.find_place(e));
        if let (Place::Memory(address), Some(quals)) = (&mut place, e.object) {
            // Nothing can watch private memory, so `volatile` need not slow it down.
            address.is_volatile = quals.is_volatile && quals.space() != Space::Private;
        }
        place
    }

    fn find_place(&mut self, e: Ex<'a>) -> Place {
        match e.kind {
            Kind::Variable(variable) => self.variable(variable),
            Kind::Compound(variable, init) => {
                self.declare(variable, Some(init));
                self.variable(variable)
            }
            Kind::String(string) => Place::Memory(self.string(string)),
            Kind::Target => self.targets.last().expect("a target stands within an assignment").clone(),
            Kind::Deref(pointer) => {
                let align = pointer.ty.pointee().map_or(1, |target| target.align());
                Place::Memory(Address::new(self.scalar(pointer), align))
            }
            Kind::Member(record, offset) => Place::Memory(self.address(record).plus(offset)),
            Kind::Element(array, index) => {
                let (array, index) = (self.mere_address(array), self.scalar(index));
                self.at(e.loc);
                let address = self.element(array, index, e.ty);
                self.suspect_element(e, address);
                Place::Memory(address)
            }
            Kind::Swizzle(vector, lanes) => {
                let (cells, undefined) = (self.cells_of(vector), Cell::Value(self.b.int(lane_of(e.ty), 0)));
                Place::Lanes(lanes.iter().map(|&lane| *cells.get(usize::from(lane)).unwrap_or(&undefined)).collect())
            }
            Kind::Lane(vector, index) => {
                let (place, index) = (self.place(vector), self.scalar(index));
                if let Place::Memory(address) = place {
                    let last = vector.ty.lanes().next_power_of_two() - 1;
                    let index = self.b.binary_with(BinaryOp::And, index, last.into());
                    let index = self.b.resize(index, ir::Type::I64, false);
                    return Place::Memory(self.element(address, index, e.ty));
                }
                Place::Picked(self.cells(&place, vector.ty), index)
            }
            _ if e.ty.is_aggregate() => Place::Memory(self.aggregate(e)),
            _ => Place::of_values(&self.values(e)),
        }
    }

    /// The address of an aggregate, or of an lvalue whose address is taken.
    pub(super) fn address(&mut self, e: Ex<'a>) -> Address {
        match self.place(e) {
            Place::Memory(address) => address,
            _ => unreachable!("the checker keeps such objects in memory"),
        }
    }

    pub(super) fn pointer(&mut self, address: Address) -> Value {
        self.b.ptr_offset(address.base, address.offset as i64)
    }

    fn element(&mut self, array: Address, index: Value, ty: Type) -> Address {
        let size = ty.size().unwrap_or(0);
        if let Some(index) = self.b.function.as_const(index) {
            return array.plus(index.wrapping_mul(size));
        }
        let start = self.pointer(array);
        let base = self.offset(start, index, size as i64);
        Address { base, offset: 0, align: common_alignment(array.align, size), ..array }
    }

    fn variable(&mut self, variable: &'a Variable<'a>) -> Place {
        let ty = variable.ty.get();
        let align = variable.align.max(ty.align());
        if let Some(global) = variable.global {
            return Place::Memory(Address::new(self.b.global(global, variable.space()), align));
        }
        if let Some(place) = self.storage.get(&variable.number) {
            return place.clone();
        }
        let place = if ty.ty.is_aggregate() || variable.is_address_taken.get() {
            Place::Memory(self.slot(variable.name, ty.ty.size().unwrap_or(0), align))
        } else if let Some(known) = variable.known.get() {
            Place::Lanes(known.iter().map(|&bits| Cell::Value(self.b.function.bits(lane_of(ty.ty), bits))).collect())
        } else {
            let zeros = self.zeros(ty.ty);
            Place::Lanes(zeros.into_iter().map(|zero| Cell::Register(self.variables.declare(zero))).collect())
        };
        self.storage.insert(variable.number, place.clone());
        place
    }

    /// Gives a parameter its first value.
    pub(super) fn bind(&mut self, variable: &'a Variable<'a>, values: &[Value]) {
        if variable.is_written.get() || variable.is_address_taken.get() {
            let place = self.variable(variable);
            self.write(&place, variable.ty.get().ty, values);
        } else {
            self.storage.insert(variable.number, Place::of_values(values));
        }
    }

    /// Gives a parameter or a capture the content at `source`, which never changes and may be in any space.
    pub(super) fn bind_to_memory(&mut self, variable: &'a Variable<'a>, source: Address) {
        let ty = variable.ty.get().ty;
        if !ty.is_aggregate() {
            let values = self.read(&Place::Memory(source), ty);
            self.bind(variable, &values);
        } else if variable.is_written.get() || variable.is_address_taken.get() {
            let own = self.variable(variable);
            self.assign(&own, &Place::Memory(source), ty);
        } else {
            self.storage.insert(variable.number, Place::Memory(source));
        }
    }

    /// Copies the value of `variable` to `target`.
    pub(super) fn capture(&mut self, variable: &'a Variable<'a>, target: Address) {
        let source = self.variable(variable);
        self.assign(&Place::Memory(target), &source, variable.ty.get().ty);
    }

    pub(super) fn declare(&mut self, variable: &'a Variable<'a>, init: Option<&'a Init<'a>>) {
        let ty = variable.ty.get().ty;
        if let Some(table) = init.and_then(|init| self.table(variable, init)) {
            self.storage.insert(variable.number, Place::Memory(table));
            return;
        }
        self.at(variable.loc);
        if self.unit.checked && init.is_none() && ty.lane().is_some_and(|lane| !lane.is_ptr()) {
            return self.declare_unset(variable);
        }
        let place = self.variable(variable);
        match (&place, init) {
            (_, Some(Init { is_complete: true, .. })) | (Place::Memory(_), None) => {}
            (&Place::Memory(address), Some(_)) => self.copy(address, None, ty),
            // Without an initialiser, this keeps a value from living through the previous turn of a loop.
            _ => {
                let zeros = self.zeros(ty);
                self.write(&place, ty, &zeros);
            }
        }
        for &(offset, value) in init.map_or(&[][..], |init| init.items) {
            let source = self.place(value);
            match place {
                Place::Memory(address) => self.assign(&Place::Memory(address.plus(offset)), &source, value.ty),
                _ => self.assign(&place, &source, ty),
            }
        }
    }

    /// Keeps a variable without an initialiser in memory, where the checker can name it, and unsets it there.
    ///
    /// A pointer would lose its object in memory, so it starts as null instead.
    fn declare_unset(&mut self, variable: &'a Variable<'a>) {
        let ty = variable.ty.get();
        let address = match self.storage.get(&variable.number) {
            Some(&Place::Memory(address)) => address,
            _ => self.slot(variable.name, ty.ty.size().unwrap_or(0), variable.align.max(ty.align())),
        };
        self.storage.insert(variable.number, Place::Memory(address));
        let unset: Args = super::lanes(ty.ty).into_iter().map(|lane| self.b.function.undef(stored(lane))).collect();
        self.write(&Place::Memory(address), ty.ty, &unset);
    }

    pub(super) fn slot(&mut self, name: &str, size: u64, align: u32) -> Address {
        let slot = self.b.function.add_slot(name, size.max(1), align);
        Address::new(self.b.function.slot_address(slot), align)
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Address {
        self.slot("", ty.size().unwrap_or(0), ty.align())
    }

    fn string(&mut self, string: &StringLiteral) -> Address {
        let global = string.global.get().unwrap_or_else(|| {
            self.unit.module.globals.push(constant_data("string", string.bytes.to_vec(), string.bytes.len() as u64, 1))
        });
        string.global.set(Some(global));
        Address::new(self.b.global(global, Space::Constant), 1)
    }

    fn cells_of(&mut self, e: Ex<'a>) -> Cells {
        let place = self.place(e);
        self.cells(&place, e.ty)
    }

    fn cells(&mut self, place: &Place, ty: Type) -> Cells {
        match place {
            Place::Memory(address) => {
                let step = u64::from(stored(lane_of(ty)).bytes());
                (0..ty.lanes().into()).map(|lane: u64| Cell::Memory(address.plus(lane * step))).collect()
            }
            Place::Lanes(cells) => cells.clone(),
            Place::Picked(..) => smallvec![Cell::Value(self.read(place, ty)[0])],
        }
    }

    pub(super) fn read(&mut self, place: &Place, ty: Type) -> Args {
        let Some(lane) = ty.lane() else { return Args::new() };
        match place {
            Place::Lanes(cells) => cells.iter().map(|&cell| self.read_cell(cell, lane)).collect(),
            Place::Memory(_) => self.cells(place, ty).into_iter().map(|cell| self.read_cell(cell, lane)).collect(),
            Place::Picked(cells, index) => {
                let mut result = self.read_cell(cells[0], lane);
                for (number, &cell) in (1..).zip(&cells[1..]) {
                    let (is_it, value) = (self.b.icmp_with(IntCond::Eq, *index, number), self.read_cell(cell, lane));
                    result = self.b.select(is_it, value, result);
                }
                smallvec![result]
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place, ty: Type, values: &[Value]) {
        let Place::Picked(cells, index) = place else {
            return self
                .cells(place, ty)
                .into_iter()
                .zip(values)
                .for_each(|(cell, &value)| self.write_cell(cell, value));
        };
        for (number, &cell) in (0..).zip(cells) {
            let (is_it, old) = (self.b.icmp_with(IntCond::Eq, *index, number), self.read_cell(cell, lane_of(ty)));
            let value = self.b.select(is_it, values[0], old);
            self.write_cell(cell, value);
        }
    }

    fn read_cell(&mut self, cell: Cell, lane: ir::Type) -> Value {
        match cell {
            Cell::Value(value) => value,
            Cell::Register(register) => self.variables.read(self.b.function, self.b.block, register),
            Cell::Memory(address) => {
                let value = self.constant_content(address, stored(lane)).unwrap_or_else(|| {
                    let pointer = self.pointer(address);
                    self.b.load(stored(lane), pointer, address.memory())
                });
                if lane.is_bool() { self.b.icmp_with(IntCond::Ne, value, 0) } else { value }
            }
        }
    }

    fn write_cell(&mut self, cell: Cell, value: Value) {
        match cell {
            Cell::Value(_) => {}
            Cell::Register(register) => self.variables.write(self.b.block, register, value),
            Cell::Memory(address) => {
                let (value, pointer) =
                    (self.b.cast(CastOp::ZExt, value, stored(self.b.ty(value))), self.pointer(address));
                self.b.store(pointer, value, address.memory());
            }
        }
    }

    /// What constant memory holds at `address`, if this unit knows.
    fn constant_content(&mut self, address: Address, ty: ir::Type) -> Option<Value> {
        let Op::Global(id) = self.b.function[address.base].op else { return None };
        let global = &self.unit.module.globals[id];
        let end = address.offset.checked_add(ty.bytes().into()).filter(|&end| end <= global.size)?;
        if global.space != Space::Constant || global.linkage == Linkage::Import || !global.relocations.is_empty() {
            return None;
        }
        let byte = |at: u64| u64::from(global.data.get(at as usize).copied().unwrap_or(0));
        Some(self.b.function.bits(ty, (address.offset..end).rev().fold(0, |bits, at| bits << 8 | byte(at))))
    }

    /// Copies a value of any type.
    pub(super) fn assign(&mut self, target: &Place, source: &Place, ty: Type) {
        match (target, source) {
            (&Place::Memory(target), &Place::Memory(source)) if ty.is_aggregate() => {
                self.copy(target, Some(source), ty)
            }
            _ => {
                let values = self.read(source, ty);
                self.write(target, ty, &values);
            }
        }
    }

    /// Copies an object from `source`, or zeroes it. A small one goes by its scalars, so that they can leave memory.
    pub(super) fn copy(&mut self, target: Address, source: Option<Address>, ty: Type) {
        let mut found = Leaves::new();
        if !leaves(ty, 0, &mut found) {
            let align = source.map_or(target.align, |source| source.align.min(target.align));
            let (target, source) = (self.pointer(target), source.map(|source| self.pointer(source)));
            return self.b.copy_memory(target, source, ty.size().unwrap_or(0), align);
        }
        let read = |&(offset, lane): &(u64, ir::Type)| match source {
            Some(source) => self.read_cell(Cell::Memory(source.plus(offset)), lane),
            None => self.b.int(lane, 0),
        };
        let values: Args = found.iter().map(read).collect();
        for (&(offset, _), value) in found.iter().zip(values) {
            self.write_cell(Cell::Memory(target.plus(offset)), value);
        }
    }
}

pub(super) fn constant_data(name: &str, data: Vec<u8>, size: u64, align: u32) -> Global {
    let (linkage, space) = (Linkage::Internal, Space::Constant);
    Global { name: name.into(), linkage, space, size, align, data, relocations: Vec::new() }
}
