//! Long loops in which one work-item steps through memory.

use super::expressions::Demand;
use super::memory::{Input, Output};
use super::tree::Node;
use super::types::Type;
use super::{Generator, Scope};

/// Longer walks would reach nothing new, and take most of a test's time.
const LONGEST_INPUT: u32 = 6000;

impl Generator {
    /// The head of a loop in which `k` rises from `first` and stays below `end`, both of them small.
    fn counting(&mut self, first: u32, end: u32, scope: &Scope) -> Node {
        let (ty, step) = (self.pick(&["int", "int", "uint", "size_t", "uchar"]), self.pick(&[1, 1, 1, 2, 3]));
        let tests = ["k < end", "k <= end - 1", "k + 1 <= end", "k != end"];
        let test = self.pick(&tests[..if step == 1 { 4 } else { 3 }]);
        let short_by = self.below((end - first).min(5), Demand::any(scope));
        Node::fixed(format!("{ty} k = {first}, end = {end} - @; {test}; k += {step}"), [short_by])
    }

    /// Folds a stretch of an input into `total`.
    pub(super) fn fold(&mut self, total: Node, total_type: Type, scope: &Scope) -> Node {
        let number = self.reachable(self.inputs.len(), scope);
        let Input { ty, space, .. } = self.inputs[number];
        let (n, count) = (self.items(), self.pick(&[1, 3, 8, 17, 35, 70]).min(LONGEST_INPUT / self.items()));
        let rows_are_short = n * self.global[0] <= LONGEST_INPUT;
        let counter = self.pick(&["int", "uint", "size_t"]);
        let input = format!("in{number}");
        let plain = |head: String| Node::fixed(head, []);
        let (head, index, length) = match self.rng.u32(..9) {
            0 => (plain(format!("{counter} k = id; k < {}; k += n", n * count / 4)), "k".into(), n * count / 4),
            1 => (plain(format!("{counter} k = id * {count}; k < (id + 1) * {count}; k++")), "k".into(), n * count),
            2 if rows_are_short => {
                let index = self.pick(&["k * n + id", "gy * w + k", "gx * w + k"]);
                (plain(format!("{counter} k = 0; k < w; k++")), index.into(), n * self.global[0])
            }
            3 => {
                let head = format!("{space} {ty} *k = {input} + id; k != {input} + id + {count} - id % 2; k++");
                (plain(head), format!("k - {input}"), n + count)
            }
            4 => {
                let (first, end) = (format!("{input} + id * {count}"), format!("{input} + (id + 1) * {count}"));
                (plain(format!("{space} {ty} *k = {first}; k < {end}; k++")), format!("k - {input}"), n * count)
            }
            5 if rows_are_short => {
                (plain(format!("{counter} k = id * w; k < (id + 1) * w; k++")), "k".into(), n * self.global[0])
            }
            _ => (self.counting(0, count, scope), format!("id * {count} + k"), n * count),
        };
        self.inputs[number].length = self.inputs[number].length.max(length);
        let element = self.convert(Node::fixed(format!("{input}[{index}]"), []), ty, total_type);
        let guard = match self.rng.u32(..4) {
            0 => format!("if (({index}) % 3) "),
            1 => format!("if ({} > 0) ", ty.components(&format!("{input}[{index}]"))[0]),
            _ => String::new(),
        };
        let (update, parts) = match self.rng.u32(..3) {
            0 if !total_type.scalar.is_float() => {
                // Shrinking one copy of the place alone still leaves a valid place.
                (self.pick(&["@ = min(@, @)", "@ = max(@, @)"]), vec![head, total.clone(), total, element])
            }
            _ => (if total_type.scalar.is_signed() { "@ ^= @" } else { "@ += @" }, vec![head, total, element]),
        };
        Node::statement(format!("{}for (@) {guard}{update};\n", self.unrolling()), parts)
    }

    /// Rewrites a stretch of the work-item's slots. A round may read what an earlier one wrote, or a later one will.
    pub(super) fn map(&mut self, scope: &Scope) -> Option<Node> {
        let number = self.reachable(self.outputs.len(), scope);
        let Output { ty, slots, index, .. } = self.outputs[number].clone();
        let head = (slots > 4 && scope.counters.len() < 2).then(|| self.counting(2, slots - 1, scope))?;
        let element = |slot: &str| format!("out{number}[{}]", index.replace('@', slot));
        let source = element(self.pick(&["k", "k", "k", "(k - 1)", "(k - 2)", "(k + 1)"]));
        let mut inner = scope.clone();
        inner.counters.push(("k".into(), slots - 1));
        let operator = if ty.scalar.is_float() { "+" } else { "^" };
        let guard = if self.one_in(3) { self.condition(Demand::any(&inner).deeper()) } else { Node::fixed("1", []) };
        let text = format!("{}for (@) if (@) {} = {source} {operator} @;\n", self.unrolling(), element("k"));
        Some(Node::statement(text, [head, guard, self.value(ty, Demand::any(&inner).deeper())]))
    }
}
