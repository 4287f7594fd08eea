//! Gives generic pointers that pass through block parameters their real address space.

use weft_ir::cfg::Cfg;
use weft_ir::{Builder, CastOp, Function, Inst, Op, Space, Type};

use crate::analysis::flow::{Origin, origins};

/// Retypes each generic parameter whose arguments all come from one space. Says whether there was any.
///
/// The casts that this adds on both sides cancel in the simplifier, which handles all other instructions.
pub fn resolve_spaces(function: &mut Function) -> bool {
    let generic = Type::ptr(Space::Generic);
    if !function.blocks.values().skip(1).flat_map(|block| &block.params).any(|&param| function[param].ty == generic) {
        return false;
    }
    let cfg = Cfg::new(function);
    let spaces = origins(function, &cfg, Space::Generic, |value| {
        let inst = &function[value];
        match inst.op {
            _ if inst.ty != generic => Origin::None,
            Op::Const(0) | Op::Undef => Origin::None,
            Op::Cast(CastOp::Space) => Origin::Is(function[inst.args[0]].ty.space().unwrap_or(Space::Generic)),
            Op::PtrAdd => Origin::From(&inst.args[..1]),
            Op::Select => Origin::From(&inst.args[1..]),
            _ => Origin::Is(Space::Generic),
        }
    });
    let mut changed = false;
    for &block in &cfg.order()[1..] {
        for index in 0..function[block].params.len() {
            let old = function[block].params[index];
            let Some(space) = spaces[old].filter(|&space| space != Space::Generic) else { continue };
            let new = function.values.push(Inst::new(Op::Param, Type::ptr(space), &[]));
            function[block].params[index] = new;
            function[old] = Inst::new(Op::Cast(CastOp::Space), generic, &[new]);
            function[block].insts.insert(0, old);
            for same in cfg.predecessors(block).chunk_by(|a, b| a == b) {
                for side in 0..function[same[0]].terminator.edges().len() {
                    let edge = &function[same[0]].terminator.edges()[side];
                    let Some(&arg) = edge.args.get(index).filter(|_| edge.to == block) else { continue };
                    let specific = Builder::new(function, same[0]).cast(CastOp::Space, arg, Type::ptr(space));
                    function[same[0]].terminator.edges_mut()[side].args[index] = specific;
                }
            }
            changed = true;
        }
    }
    changed
}
