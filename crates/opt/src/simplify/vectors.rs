//! Rules for values with several lanes, which exist only after vectorisation.

use smallvec::SmallVec;
use weft_ir::{Args, BinaryOp, CastOp, Op, Type, Value, eval};

use super::editor::{Editor, Node};

type Lanes = SmallVec<[u64; 16]>;

/// The place in a shuffle's list that may hold any value.
const ANY: u64 = u64::MAX;

impl Editor<'_> {
    fn lanes(&self, value: Value) -> Option<Lanes> {
        match self.op(value) {
            Op::Const(bits) => Some(Lanes::from_elem(bits, self.ty(value).lanes.into())),
            Op::Lanes(list) => Some(self.function.lists[list][..].into()),
            _ => None,
        }
    }

    fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> Value {
        if lanes.iter().all(|&bits| bits == lanes[0]) {
            return self.int(ty, lanes[0]);
        }
        let list = self.function.list(lanes);
        self.function.constant(Op::Lanes(list), ty)
    }

    /// The scalar that is in every lane.
    fn uniform(&mut self, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        match self.op(value) {
            _ if !ty.is_vector() => Some(value),
            op @ (Op::Const(_) | Op::Undef) => Some(self.function.constant(op, ty.lane())),
            _ => self.operands(value, Op::Splat).map(|[scalar]| scalar),
        }
    }

    /// Folds lane-by-lane arithmetic on constants, and does it once where all lanes are alike.
    pub(super) fn across_lanes(&mut self, node: Node) -> Option<Value> {
        let first = self.ty(*node.operands().first()?);
        match node.op {
            Op::Cast(CastOp::Bitcast) if first.lanes != node.ty.lanes => return None,
            // A target's estimates may differ between its scalar and vector instructions.
            Op::Unary(op) if op.is_estimate() => return None,
            Op::Unary(_)
            | Op::Binary(_)
            | Op::Fma
            | Op::ICmp(_)
            | Op::FCmp(_)
            | Op::Cast(_)
            | Op::PtrAdd
            | Op::Select => {}
            _ => return None,
        }
        let is_known = |&arg: &Value| matches!(self.op(arg), Op::Const(_) | Op::Lanes(_));
        if node.operands().iter().all(is_known) {
            let operands: Vec<Lanes> = node.operands().iter().filter_map(|&arg| self.lanes(arg)).collect();
            let lane = |lane: usize| {
                let bits: SmallVec<[u64; 3]> = operands.iter().map(|lanes| lanes[lane % lanes.len()]).collect();
                eval::lane(node.op, node.ty.lane(), first.lane(), &bits)
            };
            let lanes: Lanes = (0..node.ty.lanes.into()).map(lane).collect::<Option<_>>()?;
            return Some(self.constant_lanes(node.ty, &lanes));
        }
        let scalars: Args = node.operands().iter().map(|&arg| self.uniform(arg)).collect::<Option<_>>()?;
        let scalar = self.node(Node::new(node.op, node.ty.lane(), node.flags, &scalars));
        Some(self.inst(Op::Splat, node.ty, &[scalar]))
    }

    /// The integer whose bits are the lanes of a mask, where those are known or all alike.
    pub(super) fn mask_bits(&mut self, mask: Value, ty: Type) -> Option<Value> {
        if let Some(lanes) = self.lanes(mask) {
            return Some(self.int(ty, lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane)));
        }
        let condition = self.uniform(mask)?;
        Some(self.cast(CastOp::SExt, condition, ty))
    }

    pub(super) fn move_lanes(&mut self, node: Node) -> Option<Value> {
        let [a, b, _] = node.args;
        match node.op {
            Op::Splat if !node.ty.is_vector() => Some(a),
            Op::Splat if self.op(a) == Op::Undef => Some(self.function.undef(node.ty)),
            Op::Extract => self.uniform(a).or_else(|| self.extract(a, self.constant(b)?)),
            Op::Shuffle(list) => self.shuffle(node, self.function.lists[list][..].into()),
            Op::Permute => {
                let last = u64::from(self.ty(a).lanes - 1);
                let picks: Lanes = self.lanes(b)?.iter().map(|index| index & last).collect();
                let (list, unused) = (self.function.list(&picks), self.function.undef(self.ty(a)));
                Some(self.inst(Op::Shuffle(list), node.ty, &[a, unused]))
            }
            Op::Reduce(op) => {
                if let Some(lanes) = self.lanes(a) {
                    let bits = lanes.into_iter().reduce(|p, q| eval::binary(op, node.ty, p, q))?;
                    return Some(self.int(node.ty, bits));
                }
                let scalar = self.uniform(a)?;
                match op {
                    BinaryOp::Add => Some(self.binary_with(BinaryOp::Mul, scalar, self.ty(a).lanes.into())),
                    BinaryOp::Xor => None,
                    _ => Some(scalar),
                }
            }
            _ => None,
        }
    }

    fn extract(&mut self, mut vector: Value, lane: u64) -> Option<Value> {
        let ty = self.ty(vector);
        if lane >= ty.lanes.into() {
            return None;
        }
        if let Some(lanes) = self.lanes(vector) {
            return Some(self.int(ty.lane(), lanes[lane as usize]));
        }
        for _ in 0..ty.lanes {
            let [rest, scalar, at] = self.operands(vector, Op::Insert)?;
            if self.constant(at)? == lane {
                return Some(scalar);
            }
            vector = rest;
        }
        None
    }

    fn shuffle(&mut self, node: Node, picks: Lanes) -> Option<Value> {
        let [a, b, _] = node.args;
        let width = u64::from(self.ty(a).lanes);
        for (source, first) in [(a, 0), (b, width)] {
            if !picks.iter().all(|&pick| pick == ANY || (first..first + width).contains(&pick)) {
                continue;
            }
            if node.ty == self.ty(source) && (first..).zip(&picks).all(|(own, &pick)| pick == ANY || pick == own) {
                return Some(source);
            }
            if let Some(scalar) = self.uniform(source) {
                return Some(self.inst(Op::Splat, node.ty, &[scalar]));
            }
            if let Some(lanes) = self.lanes(source) {
                let lanes: Lanes = picks.iter().map(|&pick| lanes[(pick % width) as usize]).collect();
                return Some(self.constant_lanes(node.ty, &lanes));
            }
        }
        None
    }
}
