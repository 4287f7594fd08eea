//! Recognises global ids and sizes that a kernel computes from its group's. Without those, it can run free of groups.

use weft_ir::{BinaryOp, CastOp, Op, Query, Type, Value};

use super::editor::{Editor, Node};

impl Editor<'_> {
    pub(super) fn global_id(&mut self, node: Node) -> Option<Value> {
        let [a, b, _] = node.args;
        let (query, dim) = match node.op {
            _ if node.ty != Type::I32 && node.ty != Type::I64 => return None,
            Op::Query(query, dim) if self.group_size(dim) == Some(1) => (query, dim),
            Op::Binary(BinaryOp::Add) => [(a, b), (b, a)].into_iter().find_map(|(id, start)| {
                let dim = self.query(id).filter(|&(query, _)| query == Query::LocalId)?.1;
                let start = &self.function[self.untruncated(start)];
                let product = self.times_group_size(start.op, *start.args.first_chunk()?)?;
                (product == (Query::GroupId, dim)).then_some(product)
            })?,
            op => self.times_group_size(op, [a, b]).filter(|&(query, _)| query == Query::NumGroups)?,
        };
        let mut ask = |query| self.inst(Op::Query(query, dim), Type::I64, &[]);
        let global = match query {
            Query::NumGroups => ask(Query::GlobalSize),
            Query::GroupId => {
                let (id, offset) = (ask(Query::GlobalId), ask(Query::GlobalOffset));
                self.binary(BinaryOp::Sub, id, offset)
            }
            _ => return None,
        };
        Some(self.cast(CastOp::Trunc, global, node.ty))
    }

    fn untruncated(&self, value: Value) -> Value {
        self.as_cast(value, CastOp::Trunc).unwrap_or(value)
    }

    fn query(&self, value: Value) -> Option<(Query, u8)> {
        match self.op(self.untruncated(value)) {
            Op::Query(query, dim) => Some((query, dim)),
            _ => None,
        }
    }

    fn group_size(&self, dim: u8) -> Option<u64> {
        Some(self.context.facts.local_size?[usize::from(dim)].into())
    }

    /// The query that an operation multiplies by the size that all groups have in its dimension.
    fn times_group_size(&self, op: Op, [a, b]: [Value; 2]) -> Option<(Query, u8)> {
        let are_uniform = self.context.kernel.is_some_and(|kernel| !kernel.attributes.non_uniform_groups);
        let is_size = |value: Value, dim: u8| match self.query(value) {
            Some((Query::LocalSize | Query::EnqueuedLocalSize, own)) => own == dim && are_uniform,
            _ => self.constant(value).is_some_and(|size| Some(size) == self.group_size(dim)),
        };
        match op {
            Op::Binary(BinaryOp::Shl) => {
                let size = 1u64.checked_shl(self.constant(b).filter(|&count| count < 32)? as u32);
                self.query(a).filter(|&(_, dim)| self.group_size(dim) == size)
            }
            Op::Binary(BinaryOp::Mul) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(one, size)| self.query(one).filter(|&(_, dim)| is_size(size, dim))),
            _ => None,
        }
    }
}
