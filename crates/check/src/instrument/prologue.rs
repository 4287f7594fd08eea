//! What a function does before its own code: it starts the work-item, and gives arguments and variables their objects.

use weft_ir::image::Descriptor;
use weft_ir::{BinaryOp, Function, Memory, Op, ParamKind, Query, Space, Type, Value};

use super::classes::Pointer;
use super::function::Rewriter;
use super::provenance::Provenance;
use crate::sites::{Action, ENTER, Home, Subject, UNCHECKED, words};

impl Rewriter<'_, '_> {
    pub fn enter_kernel(&mut self) {
        let params = self.build.function.params().to_vec();
        let table = self.build.function.add_param(Function::ENTRY, Type::ptr(Space::Constant));
        let ids = [(Query::GroupId, Query::NumGroups), (Query::LocalId, Query::LocalSize)];
        let [group, place] = ids.map(|(id, size)| self.linear(id, size));
        let (launch, enter) = (self.word(table, words::LAUNCH), self.build.int(Type::I64, ENTER as i64));
        self.item = self.shared.guards.requester.request(&mut self.build, &[launch, enter, group, place]);
        for (index, param) in params.into_iter().enumerate() {
            self.provenances[param] = self.argument(table, index, param);
        }
        for id in self.shared.module.globals.keys() {
            if self.shared.module.globals[id].space == Space::Local {
                let address = self.build.global(id, Space::Local);
                self.place(address, self.shared.globals[id]);
            }
        }
    }

    fn linear(&mut self, id: Query, size: Query) -> Value {
        let outermost = self.build.query(id, 2);
        [1, 0].into_iter().fold(outermost, |outer, dim| {
            let (id, size) = (self.build.query(id, dim), self.build.query(size, dim));
            let skipped = self.build.binary(BinaryOp::Mul, outer, size);
            self.build.binary(BinaryOp::Add, skipped, id)
        })
    }

    fn word(&mut self, table: Value, index: usize) -> Value {
        let address = self.build.ptr_offset(table, 8 * index as i64);
        self.build.load(Type::I64, address, Memory::aligned(8))
    }

    /// Tells where a local object is, if a pointer to it may be found in memory.
    fn place(&mut self, address: Value, object: usize) {
        if self.shared.classes.of(Pointer::of(self.build.function, self.expanded.id, address)).is_lost {
            let object = self.build.int(Type::I64, Subject::new(0, object).0 as i64);
            self.request(Action::Place, Some(object), &[address]);
        }
    }

    fn argument(&mut self, table: Value, index: usize, value: Value) -> Option<Provenance> {
        let (space, param) = (self.build.ty(value).space()?, self.shared.module.kernels[0].params[index].clone());
        let mut object = |home| self.shared.object(&param.name, space, home, Pointer::Value(self.expanded.id, value));
        let (object, limit) = match param.kind {
            ParamKind::Pointer(_) => (object(Home::Argument(index)), 0),
            ParamKind::Bytes { size, .. } => (object(Home::Variable(size.into())), size.into()),
            ParamKind::Image(kind, access) => {
                (object(Home::Image(index, kind, access)), size_of::<Descriptor>() as u64)
            }
            _ => (UNCHECKED, u64::MAX),
        };
        let mut provenance = Provenance::new(self.build.function, value, object, limit);
        match param.kind {
            ParamKind::Pointer(Space::Local) => self.place(value, object),
            ParamKind::Pointer(_) => {
                provenance.limit = self.word(table, words::limit(index));
                provenance = provenance.at(value, self.word(table, words::offset(index)), &mut self.build);
            }
            _ => {}
        }
        Some(provenance)
    }

    /// Gives the address of each variable that the function names its provenance.
    pub fn add_variables(&mut self) {
        for address in self.build.function.values.keys().filter(|&value| self.used.contains(value)).collect::<Vec<_>>()
        {
            match self.build.function[address].op {
                Op::Global(id) => {
                    let global = &self.shared.module.globals[id];
                    let limit = if global.space == Space::Constant { global.size } else { 0 };
                    self.provenances[address] =
                        Some(Provenance::new(self.build.function, address, self.shared.globals[id], limit));
                }
                Op::Slot(slot) => {
                    let (data, pointer) =
                        (self.build.function.slots[slot].clone(), Pointer::Value(self.expanded.id, address));
                    let object = self.shared.object(&data.name, Space::Private, Home::Variable(data.size), pointer);
                    let mut provenance = Provenance::new(self.build.function, address, object, data.size);
                    // A store through a pointer that has lost its object would miss the twin.
                    if !self.shared.classes.of(pointer).is_lost {
                        let twin = self.build.function.add_slot(&data.name, data.size, data.align);
                        let twin = self.build.function.slot_address(twin);
                        self.build.copy_memory(twin, None, data.size, data.align);
                        provenance.object =
                            self.build.binary_with(BinaryOp::Or, provenance.object, Subject::TWINNED as i64);
                        provenance.twin = Some(twin);
                    }
                    self.provenances[address] = Some(provenance);
                }
                _ => {}
            }
        }
    }
}
