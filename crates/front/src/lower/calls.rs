//! Calls, and the callee's side of them.

use smallvec::SmallVec;
use weft_ir::{self as ir, Args, CastOp, Memory, Value};

use super::places::{Address, Place};
use super::{Lowerer, lanes};
use crate::library::Shape;
use crate::tree::{Body, Ex, Function, Kind};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn bind_params(&mut self, function: &'a Function<'a>, body: &'a Body<'a>) {
        let mut incoming = Args::from_slice(self.b.function.params()).into_iter();
        let mut take = |count: u8| incoming.by_ref().take(count.into()).collect::<Args>();
        let returns = function.signature.get().returns;
        if returns.is_aggregate() {
            self.result = Some(Address::new(take(1)[0], returns.align()));
        }
        if function.traits.get().is_block {
            self.bind_captures(body, take(1)[0]);
        }
        for &param in body.params {
            let ty = param.ty.get().ty;
            let values = take(ty.lanes());
            match ty.is_aggregate() {
                true => _ = self.storage.insert(param.number, Place::Memory(Address::new(values[0], ty.align()))),
                false => self.bind(param, &values),
            }
        }
    }

    pub(super) fn bind_captures(&mut self, body: &'a Body<'a>, captures: Value) {
        for &(variable, offset) in body.captures.variables {
            self.bind_to_memory(variable, Address::new(captures, body.captures.align).plus(offset));
        }
    }

    /// Copies what a block captures, and gives the address of the copies.
    pub(super) fn block_literal(&mut self, function: &'a Function<'a>) -> Value {
        let captures = function.body.get().expect("a block has a body").captures;
        let copies = self.slot("", captures.size, captures.align);
        captures.variables.iter().for_each(|&(variable, offset)| self.capture(variable, copies.plus(offset)));
        copies.base
    }

    pub(super) fn call(
        &mut self,
        e: Ex<'a>,
        callee: &'a Function<'a>,
        args: &[Ex<'a>],
        result: Option<Address>,
    ) -> Args {
        let mut values: Args = result.iter().map(|result| result.base).collect();
        for &arg in args {
            if !arg.ty.is_aggregate() {
                values.extend(self.values(arg));
            } else if let Kind::Call(..) = arg.kind {
                values.push(self.address(arg).base);
            } else {
                let (source, copy) = (self.address(arg), self.temporary(arg.ty));
                self.copy(copy, Some(source), arg.ty);
                values.push(copy.base);
            }
        }
        self.at(e.loc);
        let id = self.unit.function_id(callee);
        let results = self.b.call(id, &values, &lanes(e.ty));
        self.suspect_call(callee, &results, e.loc);
        results
    }

    pub(super) fn call_each(&mut self, e: Ex<'a>, callee: &'a Function<'a>, args: &[Ex<'a>], count: u8) -> Args {
        let operands: SmallVec<[Args; 3]> = args.iter().map(|arg| self.values(arg)).collect();
        self.at(e.loc);
        let (id, signature) = (self.unit.function_id(callee), callee.signature.get());
        let mut results = Args::new();
        for lane in 0..count {
            let pick = |(values, arg): (&Args, &Ex)| match arg.ty.pointee().and_then(|target| target.ty.size()) {
                Some(size) => self.b.ptr_offset(values[0], size as i64 * i64::from(lane)),
                None => *values.get(usize::from(lane)).unwrap_or(&values[0]),
            };
            let values: Args = operands.iter().zip(args).map(pick).collect();
            results.extend(self.b.call(id, &values, &lanes(signature.returns)));
        }
        if let (Shape::Relational, Some(mask)) = (callee.traits.get().shape, e.ty.lane()) {
            for result in &mut results {
                let holds = self.is_true(*result);
                *result = self.b.cast(CastOp::SExt, holds, mask);
            }
        }
        results
    }

    pub(super) fn words(&mut self, values: &[Ex<'a>]) -> Value {
        let mut words = Args::new();
        for &e in values {
            for value in self.values(e) {
                words.push(match self.b.ty(value) {
                    ty if ty.is_ptr() => value,
                    ty if ty.is_float() => self.b.cast(CastOp::FloatToFloat, value, ir::Type::F64),
                    _ => self.b.resize(value, ir::Type::I64, e.ty.has_signed()),
                });
            }
        }
        let start = self.slot("", 8 * words.len() as u64, 8).base;
        for (index, word) in (0..).zip(words) {
            let pointer = self.b.ptr_offset(start, 8 * index);
            self.b.store(pointer, word, Memory::aligned(8));
        }
        start
    }
}
