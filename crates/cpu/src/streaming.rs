//! Stores that bypass the caches, for launches whose output would be evicted before anyone reads it.
//!
//! An ordinary store first reads its cache line from memory, so these save up to half of a kernel's traffic.

use rustc_hash::FxHashSet;
use weft_ir::{CastOp, Flags, Function, Module, Op, Space, Value};

/// Marks the whole registers that a lowered module stores to buffers that it does not read. Says whether there are any.
pub fn mark(module: &mut Module, register_bytes: u32) -> bool {
    let mut marked = false;
    for function in module.functions.values_mut() {
        let insts: Vec<_> = function.reachable_insts().collect();
        let is_read = |&&value: &&Value| matches!(function[value].op, Op::Load(_) | Op::Gather { .. });
        let read: FxHashSet<_> =
            insts.iter().filter(is_read).map(|&load| base(function, function[load].args[0])).collect();
        for value in insts {
            let (Op::Store(_), &[pointer, stored, ref mask @ ..]) = (function[value].op, &function[value].args[..])
            else {
                continue;
            };
            if mask.iter().all(|&mask| function.as_const(mask) == Some(1))
                && function[stored].ty.bytes().is_multiple_of(register_bytes)
                && function[pointer].ty.space() == Some(Space::Global)
                && !read.contains(&base(function, pointer))
            {
                function[value].flags |= Flags::STREAMING;
                marked = true;
            }
        }
    }
    marked
}

fn base(function: &Function, mut pointer: Value) -> Value {
    while matches!(function[pointer].op, Op::PtrAdd | Op::Cast(CastOp::Space)) {
        pointer = function[pointer].args[0];
    }
    pointer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_stores_to_unread_buffers_stream() {
        let text = "fn @k export (in: global*, out: global*, on: boolx16) {
            v: f32x16 = load.a4 in
            next: global* = ptradd in, i64 64
            store.a4 next, v
            store.a4 out, v, on
            store.a4 out, f32x4 1.0
            store.a4 out, v
            return
        }";
        let mut module = weft_ir::text::parse(text).unwrap();
        assert!(mark(&mut module, 64));
        let function = module.functions.values().next().unwrap();
        let streams: Vec<_> =
            function.reachable_insts().map(|value| function[value].flags == Flags::STREAMING).collect();
        assert_eq!(streams, [false, false, false, false, false, true]);
    }
}
