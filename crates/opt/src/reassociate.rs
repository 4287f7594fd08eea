//! Regroups integer sums so that terms which work-items or iterations share are combined once.

use smallvec::SmallVec;
use weft_ir::cfg::reverse_postorder;
use weft_ir::{BinaryOp, EntitySet, Function, Op, Value};

use crate::addresses::Ranks;
use crate::analysis::structure::{homes, use_counts};
use crate::analysis::variance::Variance;
use crate::context::Context;
use crate::simplify::{sweep, tidy};

/// The most operands of one tree.
const LARGEST_TREE: usize = 16;

/// Rewrites trees of `Add`, `Xor`, `And`, `Or` or `Mul` where two or more operands rank below the result.
///
/// This drops wrap flags, so it leaves alone the sums whose strides the vectoriser follows.
pub fn reassociate(function: &mut Function, context: Context) {
    use BinaryOp::*;
    let blocks = reverse_postorder(function);
    let (counts, homes) = (use_counts(function, &blocks), homes(function, &blocks));
    let mut inner = EntitySet::<Value>::new();
    for value in blocks.iter().flat_map(|&block| &function[block].insts) {
        let inst = &function[*value];
        if matches!(inst.op, Op::Binary(Add | Xor | And | Or | Mul)) && inst.ty.is_int() {
            let is_inner =
                |&arg: &Value| function[arg].op == inst.op && counts[arg] == 1 && homes[arg] == homes[*value];
            inner.extend(inst.args.iter().copied().filter(is_inner));
        }
    }
    if inner.is_empty() {
        return;
    }
    let ranks = Ranks::new(function, context);
    sweep(function, context, |editor, value| {
        let (Op::Binary(op), false) = (editor.op(value), inner.contains(value)) else { return editor.place(value) };
        let top = ranks.of(editor.function, value);
        let mut leaves: SmallVec<[Value; LARGEST_TREE]> = editor.function[value].args[..].into();
        let is_open = |&leaf: &Value| {
            inner.contains(leaf) && editor.op(leaf) == Op::Binary(op) && ranks.of(editor.function, leaf) == top
        };
        while leaves.len() < LARGEST_TREE
            && let Some(index) = leaves.iter().position(is_open)
        {
            let opened = leaves.remove(index);
            leaves.insert_from_slice(index, &editor.function[opened].args);
        }
        let lower = leaves.iter().filter(|&&leaf| ranks.of(editor.function, leaf) < top).count();
        if leaves.len() < 3 || lower < 2 || matches!(top.0, Variance::Linear | Variance::Strided) {
            return editor.place(value);
        }
        leaves.sort_by_key(|&leaf| ranks.of(editor.function, leaf));
        editor.span = editor.function[value].span;
        let regrouped = leaves.into_iter().reduce(|a, b| editor.binary(op, a, b)).expect("a tree has leaves");
        editor.function.replace(value, regrouped);
    });
    tidy(function, context);
}
