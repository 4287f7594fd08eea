//! Serves scattered loads that all fall into a short window of memory with wide loads and a permutation.
//!
//! A window may reach past the object. It cannot fault if it is in padded memory, or in the page of a wanted element.

use weft_ir::launch::Facts;
use weft_ir::{Args, BinaryOp, CastOp, IntCond, Memory, Op, Type, Value};
use weft_opt::analysis::ranges::Ranges;

use super::accesses::Group;
use super::addresses::{Indexed, Sum};
use super::{Emitter, Part};

/// Memory is protected in aligned runs of at least this size.
const PAGE: i64 = 4096;
/// A window behind a test is loaded anew for each use, so it pays only if it is this small.
const MOST_TESTED_BYTES: i64 = 512;

struct Window {
    /// The address that the fields are offsets from.
    start: Value,
    /// A power of two.
    elements: i64,
    /// Each lane's element, for the first field.
    index: Value,
    /// Whether the lanes that are on are inside, unless that is certain.
    holds: Option<Value>,
    is_readable: bool,
    /// It is the same for all rows and columns.
    is_shared: bool,
}

impl Emitter<'_, '_, '_> {
    /// A vector for each of the consecutive `fields`: from a window where there is one, and `otherwise` from that.
    pub(super) fn load_in_window(
        &mut self,
        group: &Group,
        part: Part,
        fields: &[i64],
        mask: Option<Value>,
        otherwise: impl FnOnce(&mut Self) -> Args,
    ) -> Args {
        let count = fields.len() as i64;
        let window = (!group.memory.volatile && self.is_small(group.base))
            .then(|| self.bounded(group, part, fields).or_else(|| self.around_lanes(group, part, count, mask)));
        let Some(window) = window.flatten() else { return otherwise(self) };
        let (out, table) = (&mut *self.out, group.element.as_int().with_lanes(window.elements as u16));
        let (start, mut tests) = (out.ptr_offset(window.start, fields[0]), Args::from_iter(window.holds));
        if !window.is_readable {
            let address = out.cast(CastOp::Bitcast, start, Type::I64);
            let in_page = out.binary_with(BinaryOp::And, address, PAGE - 1);
            tests.push(out.icmp_with(IntCond::ULe, in_page, PAGE - i64::from(table.bytes())));
        }
        // A whole part may be off, and then its addresses may be anything.
        let is_certain = window.is_readable && window.is_shared;
        let wanted = mask.filter(|_| self.layout.columns * self.layout.rows > 1 && !is_certain);
        tests.extend(wanted.map(|mask| self.out.any(&[mask])));
        let permute = |emitter: &mut Self| {
            let (out, lanes) = (&mut *emitter.out, emitter.layout.lanes);
            let table = out.load(table, start, Memory::aligned(1));
            let field = |field: i64| {
                let index = out.plus(window.index, field);
                let found = out.inst(Op::Permute, group.element.as_int().with_lanes(lanes), &[table, index]);
                out.cast(CastOp::Bitcast, found, group.element.with_lanes(lanes))
            };
            (0..count).map(field).collect()
        };
        if tests.is_empty() {
            return permute(self);
        }
        let fits = self.out.fold(BinaryOp::And, &tests);
        self.mostly(fits, permute, otherwise)
    }

    /// The window of an index that has few values, such as a byte.
    fn bounded(&mut self, group: &Group, part: Part, fields: &[i64]) -> Option<Window> {
        let (Sum { root, terms }, size, count) = (self.sum(group.base), group.size(), fields.len() as i64);
        let (uniform, varying): (Vec<_>, Vec<_>) =
            terms.iter().copied().partition(|&(term, _)| self.shape(term).lane == Some(0));
        let ranges = self.ranges.get_or_init(|| Ranges::new(self.source, &Facts::default()));
        let mut last = count - 1;
        for &(term, factor) in &varying {
            let range = ranges.of(self.source, term);
            let rises = range.min >= 0 && factor > 0 && factor % size == 0;
            last = range.max.checked_mul(factor / size)?.checked_add(last).filter(|&last| rises && last < PAGE)?;
        }
        let elements = (last as u64 + 1).next_power_of_two().max(4) as i64;
        let is_inside = |id| {
            uniform.is_empty() && (0..=self.context.globals[id].size as i64 - elements * size).contains(&fields[0])
        };
        let is_readable = self.is_owned(root) || matches!(self.source[root].op, Op::Global(id) if is_inside(id));
        let room = self.context.target.table_bytes(group.element) as i64;
        let room = if is_readable { room } else { room.min(MOST_TESTED_BYTES) };
        if varying.is_empty() || self.shape(root).lane != Some(0) || elements * size * count > room {
            return None;
        }
        let (start, index) = (self.shared_address(root, &uniform, part.row), self.elements(&varying, size, part));
        let is_shared = uniform.iter().all(|&(term, _)| self.shape(term).is_uniform()) && self.shape(root).is_uniform();
        Some(Window { start, elements, index, holds: None, is_readable, is_shared })
    }

    /// The window that starts at the first lane or the last, for an index that is likely to change slowly between them.
    fn around_lanes(&mut self, group: &Group, part: Part, count: i64, mask: Option<Value>) -> Option<Window> {
        let (target, size, lanes) = (self.context.target, group.size(), self.layout.lanes);
        let bytes = 2 * (size * i64::from(lanes)).max(i64::from(target.register_bits / 8));
        let room = (target.table_bytes(group.element) as i64).min(MOST_TESTED_BYTES / 2);
        if bytes > room || count * size > 8 || !self.analysis.is_smooth(self.source, group.base) {
            return None;
        }
        let Indexed { base, index, scale } = self.indexed(group.base, part);
        let (out, pitch, elements) = (&mut *self.out, i64::from(scale) / size, bytes / size);
        if out.ty(index).lane() != Type::I32 || pitch == 0 {
            return None;
        }
        let [first, last] = [0, lanes - 1].map(|end| out.shuffle(index, index, lanes, |_| end.into()));
        let lowest = out.binary(BinaryOp::SMin, first, last);
        let beyond = out.binary(BinaryOp::Sub, index, lowest);
        let mut inside = out.icmp_with(IntCond::ULe, beyond, (elements - count) / pitch);
        if let Some(mask) = mask {
            let off = out.not(mask);
            inside = out.binary(BinaryOp::Or, inside, off);
        }
        let (holds, lowest) = (Some(out.reduce(BinaryOp::And, inside)), out.extract(lowest, 0));
        let (start, index) = (out.element_address(base, lowest, scale.into()), out.times(beyond, pitch));
        Some(Window { start, elements, index, holds, is_readable: self.is_owned(group.base), is_shared: false })
    }
}
