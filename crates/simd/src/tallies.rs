//! Sets up the tallies of [`crate::prepare::deferred_atomics`], and pays out what they hold.

use weft_ir::{BinaryOp, IntCond, Memory, Op, Type, Value};

use crate::emit::output::Output;
use crate::prepare::deferred_atomics::{Deferred, TABLE_BYTES, Tally};

/// Tables are cleared and searched so many bytes at a time.
const LINE: u64 = 64;

fn identity(out: &mut Output, deferred: &Deferred, lanes: u16) -> Value {
    out.identity(deferred.op.combiner().expect("only combining atomics are deferred"), deferred.ty.with_lanes(lanes))
}

/// Runs `body` with the offset of each line in use, and its address.
fn for_each_line(out: &mut Output, bytes: Value, table: Value, body: impl FnOnce(&mut Output, Value, Value)) {
    let zero = out.int(Type::I64, 0);
    Output::count(
        out,
        |out| out,
        zero,
        bytes,
        LINE as usize,
        |out, offset| {
            let address = out.ptr_add(table, offset);
            body(out, offset, address);
        },
    );
}

/// A table gets about one counter for each update by the `items` that will run, so that its upkeep costs them little.
pub fn open(out: &mut Output, deferred: &Deferred, private: Value, items: Value) {
    const LEAST_BYTES: i64 = 4096;
    const ROUNDS: i64 = 32;
    match deferred.tally {
        Tally::Register { cell, .. } => {
            let (cell, nothing) = (out.cell(cell), identity(out, deferred, 1));
            out.set(cell, nothing);
        }
        Tally::Table { bytes, start } => {
            let wanted =
                out.times(items, i64::from(deferred.ty.bytes()) * if deferred.is_repeated { ROUNDS } else { 1 });
            let wanted = out.binary_with(BinaryOp::UMax, wanted, LEAST_BYTES);
            let wanted = out.binary_with(BinaryOp::UMin, wanted, TABLE_BYTES as i64);
            let (wanted, bytes) = (out.binary_with(BinaryOp::And, wanted, -(LINE as i64)), out.cell(bytes));
            out.set(bytes, wanted);
            let (table, nothing) = (out.ptr_offset(private, start as i64), identity(out, deferred, lanes(deferred)));
            for_each_line(out, wanted, table, |out, _, address| {
                out.store(address, nothing, Memory::aligned(LINE as u16));
            });
        }
    }
}

fn lanes(deferred: &Deferred) -> u16 {
    LINE as u16 / deferred.ty.bytes() as u16
}

/// An update that changes nothing is left out: no work-item may have made it, and then its address need not exist.
pub fn close(out: &mut Output, deferred: &Deferred, private: Value, buffer: Value) {
    let pay = |out: &mut Output, first: Value, totals: Value| {
        let lanes = out.ty(totals).lanes;
        let nothing = identity(out, deferred, lanes);
        let changes = out.icmp(IntCond::Ne, totals, nothing);
        out.for_each_lane(lanes, Some(changes), Type::VOID, |out, lane| {
            let (address, total) =
                (out.element_address(first, lane, deferred.ty.bytes().into()), out.extract_at(totals, lane));
            out.inst(Op::Atomic(deferred.op, deferred.sync), deferred.ty, &[address, total])
        });
    };
    match deferred.tally {
        Tally::Register { cell, offset } => {
            let (cell, address) = (out.cell(cell), out.ptr_offset(buffer, offset));
            let total = out.get(cell);
            pay(out, address, total);
        }
        Tally::Table { bytes, start } => {
            let (bytes, table) = (out.cell(bytes), out.ptr_offset(private, start as i64));
            let bytes = out.get(bytes);
            for_each_line(out, bytes, table, |out, offset, address| {
                let totals = out.load(deferred.ty.with_lanes(lanes(deferred)), address, Memory::aligned(LINE as u16));
                let first = out.ptr_add(buffer, offset);
                pay(out, first, totals);
            });
        }
    }
}
