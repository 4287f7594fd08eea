//! `printf` on a GPU: a call leaves a record in a buffer, and the host formats it once the kernel has ended.
//!
//! The buffer is of 8-byte words. The first counts those that calls have asked for, and records follow: the number of
//! arguments plus one, the address of the format, and the arguments. A record that does not fit starts with 0.

use weft_ir::cfg::reverse_postorder;
use weft_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, Edge, Function, IntCond, Memory, Op, Ordering, Scope, Service, Space, Sync,
    Type, Value,
};

use crate::Input;
use crate::environment::Place;

/// The room for records. The buffer has two words more.
pub const WORDS: u64 = 2 << 20;

/// What the records in the words after the first print. `byte` reads the device's memory.
pub fn text(mut words: &[u64], byte: impl Fn(u64) -> Option<u8>) -> Vec<u8> {
    struct Arguments<'a>(&'a [u64], &'a dyn Fn(u64) -> Option<u8>);

    impl weft_printf::Arguments for Arguments<'_> {
        fn word(&mut self) -> Option<u64> {
            self.0.split_off_first().copied()
        }

        fn byte(&self, address: u64) -> Option<u8> {
            self.1(address)
        }
    }

    let mut record = || {
        let length = *words.split_off_first()?;
        words.split_off(..usize::try_from(length).ok()?)?.split_first()
    };
    let mut text = Vec::new();
    while let Some((&format, arguments)) = record() {
        let format: Vec<u8> = (format..).map_while(&byte).take_while(|&byte| byte != 0).collect();
        // The call has returned already, so a bad format only prints nothing.
        let _ = weft_printf::format(&format, &mut Arguments(arguments, &byte), &mut text);
    }
    text
}

pub(crate) fn expand(function: &mut Function, inputs: &mut Vec<Input>) {
    for mut block in reverse_postorder(function) {
        let (terminator, span) = (std::mem::take(&mut function[block].terminator), function[block].span);
        for value in std::mem::take(&mut function[block].insts) {
            if function[value].op != Op::Service(Service::Printf) {
                function[block].insts.push(value);
                continue;
            }
            let mut place = Place::new(function, block, inputs);
            let buffer = place.input(Input::Printed, Type::ptr(Space::Global));
            let result = record(&mut place.builder, buffer, value);
            block = place.builder.block;
            function.replace(value, result);
        }
        (function[block].terminator, function[block].span) = (terminator, span);
    }
    function.resolve_aliases();
}

fn record(builder: &mut Builder, buffer: Value, call: Value) -> Value {
    let (format, arguments, word) =
        (builder.function[call].args[0], builder.function[call].args[1], Memory::aligned(8));
    let count = match builder.function[arguments].op {
        Op::Slot(slot) => builder.function.slots[slot].size as i64 / 8,
        _ => 0,
    };
    let [write, refuse, after] = [(); 3].map(|()| builder.function.add_block());
    let [zero, failure, length, wanted] = [0, -1, count + 1, count + 2].map(|number| builder.int(Type::I64, number));
    let sync = Sync { ordering: Ordering::Relaxed, scope: Scope::Device };
    let used = builder.inst(Op::Atomic(AtomicOp::Add, sync), Type::I64, &[buffer, wanted]);
    let fits = builder.icmp_with(IntCond::SLe, used, WORDS as i64 - count - 2);
    let index = builder.binary_with(BinaryOp::UMin, used, WORDS as i64);
    let offset = builder.binary_with(BinaryOp::Shl, index, 3);
    let start = builder.ptr_add(buffer, offset);
    let [head, second, rest] = [8, 16, 24].map(|bytes| builder.ptr_offset(start, bytes));
    builder.branch(fits, write, refuse);

    builder.block = refuse;
    builder.store(head, zero, word);
    builder.jump(Edge::new(after, &[failure]));

    builder.block = write;
    let format = builder.cast(CastOp::Bitcast, format, Type::I64);
    builder.store(head, length, word);
    builder.store(second, format, word);
    if count > 0 {
        builder.copy_memory(rest, Some(arguments), 8 * count as u64, 8);
    }
    builder.jump(Edge::new(after, &[zero]));
    builder.block = after;
    builder.function.add_param(after, Type::I64)
}
