//! Expressions without side effects, which have a value whatever their operands are.
//!
//! In a form, `#` stands for the result's type and `@` for an operand of that type.

use super::tree::Node;
use super::types::Type;
use super::{Generator, Place, Scope};
use crate::number::Scalar;

const INTEGER: &[&str] = &[
    "@ & @",
    "@ | @",
    "@ ^ @",
    "@ ^ (#)-1",
    "@ >> @",
    "@ << @",
    "@ >> 1",
    "@ << 2",
    "@ & (#)15",
    "@ / (#)3",
    "@ / (#)8",
    "@ % (#)7",
    "@ % (#)4",
    "@ / (@ & (#)63 | (#)1)",
    "@ % (@ & (#)63 | (#)1)",
    "min(@, @)",
    "max(@, @)",
    "clamp(@, (#)2, (#)90)",
    "(@ >> 2) + (@ >> 2)",
    "(@ >> 2) - (@ >> 2)",
    "(@ & (#)7) * (@ >> 4)",
];
const INTEGER_BUILTINS: &[&str] = &[
    "rotate(@, @)",
    "mul_hi(@, @)",
    "add_sat(@, @)",
    "sub_sat(@, @)",
    "hadd(@, @)",
    "rhadd(@, @)",
    "popcount(@)",
    "clz(@)",
    "as_#(abs(@))",
    "bitselect(@, @, @)",
];
/// Signed types take these through their unsigned twins.
const WRAPPING: &[&str] = &["@ + @", "@ + @", "@ - @", "@ * @", "@ + (#)1", "@ * (#)5", "-@"];
const SIGNED: &[&str] = &["@ / (#)-5", "@ / ((#)-2 - (@ & (#)31))", "-(@ >> 1)"];
const FLOAT: &[&str] = &[
    "@ + @",
    "@ - @",
    "@ * @",
    "@ * @ + @",
    "@ / @",
    "-@",
    "@ * (#)0.5f",
    "@ / (#)3",
    "fabs(@)",
    "sqrt(fabs(@))",
    "floor(@)",
    "ceil(@)",
    "trunc(@)",
    "rint(@)",
    "fma(@, @, @)",
];
/// Of two zeros, `fmin` and `fmax` may give either, and a GPU chooses otherwise than the interpreter. Adding 0 hides which.
const FLOAT_UNPORTABLE: &[&str] =
    &["(fmin(@, @) + 0)", "(fmax(@, @) + 0)", "mad(@, @, @)", "exp(@)", "sin(@)", "log(@)", "rsqrt(@)"];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

/// What an expression may depend on.
#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    pub scope: &'a Scope,
    /// It must be the same throughout the work-group.
    pub uniform: bool,
    pub depth: u32,
}

impl<'a> Demand<'a> {
    pub fn any(scope: &'a Scope) -> Self {
        Self { scope, uniform: false, depth: 2 }
    }

    pub fn deeper(self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self }
    }
}

impl Generator {
    pub(super) fn value(&mut self, ty: Type, demand: Demand) -> Node {
        if demand.depth == 0 || self.one_in(5) {
            return self.leaf(ty, demand);
        }
        let inner = Demand { uniform: demand.uniform || self.one_in(12), ..demand.deeper() };
        match self.rng.u32(..13) {
            // The optimiser looks for minima and maxima among these.
            12 if ty.width == 1 && !self.one_in(4) => {
                let operands = [self.value(ty, inner.deeper()), self.value(ty, inner.deeper())];
                let (first, comparison) = (self.rng.usize(..2), self.pick(COMPARISONS));
                let operands = [0, 1, first, 1 - first].map(|at| operands[at].clone());
                Node::value(ty, format!("(({ty})(@ {comparison} @ ? @ : @))"), operands)
            }
            // Equal calls can share their work.
            12 if ty.scalar.is_float() && !self.portable => {
                let operand = self.value(ty, inner);
                Node::value(ty, "(sin(@) - cos(@))", [operand.clone(), operand])
            }
            4 if ty == Scalar::Uint.into() => {
                let operand = self.value(ty, inner);
                let other = if self.one_in(2) { operand.clone() } else { self.value(ty, inner) };
                Node::value(ty, "(scramble(@) + scramble(@))", [operand, other])
            }
            5 if ty.width == 1 && self.one_in(4) => {
                let operands = [self.value(ty, inner), self.condition(inner)];
                Node::value(ty, format!("(({ty})(@ * (@ ? 1 : 0)))"), operands)
            }
            3 if ty == Scalar::Float.into() => {
                let form = format!("(double)@ {} (double)@", self.pick(&["+", "*", "/"]));
                self.apply(ty, &form, inner)
            }
            0 => {
                let operands = [self.condition(inner), self.value(ty, inner), self.value(ty, inner)];
                Node::value(ty, format!("(({ty})(@ ? @ : @))"), operands)
            }
            1 => {
                let from = self.any_type();
                let operand = self.value(from, inner);
                self.convert(operand, from, ty)
            }
            2 if ty.width > 1 => {
                let form = format!("{} ? @ : @", ["@", "@"].join(self.pick(COMPARISONS)));
                self.apply(ty, &form, inner)
            }
            2 if !ty.scalar.is_float() => Node::value(ty, format!("(({ty})@)"), [self.condition(inner)]),
            3..=6 if !ty.scalar.is_float() => {
                let form = self.pick(WRAPPING);
                // Narrow scalars are promoted to `int`, where a product could overflow.
                let wide = if ty.width == 1 && ty.scalar.bits() < 32 { Scalar::Uint.into() } else { ty.integer(false) };
                let operand = if ty.width == 1 { format!("({wide})@") } else { format!("as_{wide}(@)") };
                let form = form.replace('@', &operand).replace('#', &wide.to_string());
                self.apply(ty, &if ty.width == 1 { form } else { format!("as_#({form})") }, inner)
            }
            choice => {
                let forms = match choice {
                    7 if ty.scalar.is_float() && !self.portable => FLOAT_UNPORTABLE,
                    _ if ty.scalar.is_float() => FLOAT,
                    7 => INTEGER_BUILTINS,
                    8 if ty.scalar.is_signed() && self.one_in(2) => SIGNED,
                    _ => INTEGER,
                };
                let form = self.pick(forms);
                self.apply(ty, form, inner)
            }
        }
    }

    fn apply(&mut self, ty: Type, form: &str, demand: Demand) -> Node {
        let operands: Vec<Node> = form.matches('@').map(|_| self.value(ty, demand)).collect();
        let text = if ty.width == 1 { format!("((#)({form}))") } else { format!("({form})") };
        Node::value(ty, text.replace('#', &ty.to_string()), operands)
    }

    pub(super) fn convert(&mut self, mut operand: Node, from: Type, to: Type) -> Node {
        if from == to {
            return operand;
        }
        let mut width = from.width;
        if width > 1 && width != to.width {
            let swizzle: String = (0..to.width).map(|_| format!("{:x}", self.rng.u32(..width))).collect();
            width = to.width;
            operand = Node::value(Type { width, ..from }, format!("(@).s{swizzle}"), [operand]);
        }
        let same_width = Type { width, ..to };
        let saturate = !to.scalar.is_float() && (from.scalar.is_float() || self.one_in(10));
        let text = match (saturate, width) {
            (true, _) => format!("convert_{same_width}_sat(@)"),
            (false, 1) => format!("(({same_width})@)"),
            (false, _) => format!("convert_{same_width}(@)"),
        };
        Node::value(to, if width == to.width { text } else { format!("(({to})({text}))") }, [operand])
    }

    fn leaf(&mut self, ty: Type, demand: Demand) -> Node {
        let exact = self.one_in(2);
        let (operand, from) = match self.rng.u32(..10) {
            0..=4 => {
                let fits = |place: &Place| (place.uniform || !demand.uniform) && (place.ty == ty || !exact);
                match self.pick_where(&demand.scope.places, fits) {
                    Some(place) => (Node::value(place.ty, "@", [self.place(&place, demand)]), place.ty),
                    None => return self.constant(ty),
                }
            }
            5..=7 => self.load(demand),
            8 if !demand.uniform && self.one_in(2) => {
                let formula = self.formula(demand.scope);
                (Node::value(formula.ty.into(), format!("({})", formula.text), []), formula.ty.into())
            }
            8 => (self.id(demand), Scalar::Int.into()),
            _ => return self.constant(ty),
        };
        self.convert(operand, from, ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Node {
        let element = |_| match (ty.scalar.is_float(), self.rng.u32(..4)) {
            (true, 0) => self.pick(&["0.0f", "-0.0f", "1.0f", "1e20f", "1e-20f"]).to_owned(),
            (true, _) => format!("{:?}f", self.rng.i32(-40..40) as f32 / 8.0),
            (false, 0) => format!("{:#x}", self.rng.u64(..) >> (64 - ty.scalar.bits())),
            (false, 1) => format!("{:#x}", (1u64 << (ty.scalar.bits() - 1)) - self.rng.u64(..2)),
            (false, _) => self.rng.i32(-2..9).to_string(),
        };
        let elements: Vec<String> = (0..ty.width).map(element).collect();
        Node::value(ty, format!("(({ty})({}))", elements.join(", ")), [])
    }

    /// An `int` from the index space or a loop.
    fn id(&mut self, demand: Demand) -> Node {
        let mut names = vec!["w", "n"];
        if self.uses_groups {
            names.extend(["get_group_id(0)", "get_group_id(1)", "ls", "get_num_groups(0)"]);
            names.extend(self.modern.then_some("get_enqueued_local_size(0)"));
        }
        // Tiled kernels take a linear id apart again.
        let parts = ["%", "/"].map(|operator| format!("(lid {operator} {})", self.local[0]));
        if !demand.uniform {
            names.extend(parts.iter().map(String::as_str).filter(|_| self.uses_groups));
            names.extend(["gx", "gx", "gy", "id", "id", "get_global_id(0)"]);
            names.extend(self.modern.then_some("get_global_linear_id()"));
            names.extend(["lid", "lid", "get_local_id(0)", "get_local_id(1)"].iter().filter(|_| self.uses_groups));
        }
        Node::value(Scalar::Int.into(), format!("((int){})", self.pick(&names)), [])
    }

    /// A number below `limit`.
    pub(super) fn below(&mut self, limit: u32, demand: Demand) -> Node {
        let counter = self.pick_where(&demand.scope.counters, |(_, bound)| *bound <= limit && !demand.uniform);
        match (counter, self.rng.u32(..3)) {
            (Some((name, _)), 0 | 1) => Node::index(name, []),
            (_, 1 | 2) if demand.depth > 0 => {
                Node::index(format!("(@ % {limit}u)"), [self.value(Scalar::Uint.into(), demand.deeper())])
            }
            _ => Node::index(self.rng.u32(..limit).to_string(), []),
        }
    }

    /// The variable, or one element of the array.
    pub(super) fn place(&mut self, place: &Place, demand: Demand) -> Node {
        match place.length {
            Some(length) => {
                let depth = demand.depth.max(self.one_in(2).into());
                let index = self.below(length, Demand { depth, ..demand });
                Node::fixed(format!("{}[@]", place.text), [index])
            }
            None => Node::fixed(&place.text, []),
        }
    }

    pub(super) fn condition(&mut self, demand: Demand) -> Node {
        let (inner, comparison) = (demand.deeper(), self.pick(COMPARISONS));
        match self.rng.u32(..10) {
            0 if demand.depth > 0 => {
                let form = self.pick(&["(@ && @)", "(@ || @)", "(!@ && @)", "(@ != @)"]);
                Node::condition(form, [self.condition(inner), self.condition(inner)])
            }
            1 if !demand.uniform => {
                let formula = self.formula(demand.scope);
                let (low, high) = formula.range();
                let bound = self.rng.i128(low..=high) as u64;
                Node::condition(format!("({} {comparison} ({}){bound:#x})", formula.text, formula.ty), [])
            }
            // Tests of ids are what a vectoriser turns into loop bounds and unmasked copies.
            1..=3 if !demand.uniform => {
                let id = self.pick(&["gx", "gx", "gy", "id", "lid", "lid"][..if self.uses_groups { 6 } else { 4 }]);
                let limit = self.rng.u32(..=self.global[0]);
                let bound = match self.rng.u32(..5) {
                    0 if !demand.scope.in_helper => "small".into(),
                    1 => format!("w - {}", self.rng.u32(..3)),
                    2 => self.rng.choice(&demand.scope.counters).map_or("0".into(), |(name, _)| name.clone()),
                    _ => limit.to_string(),
                };
                let id = self
                    .pick(&["@", "@", "@", "@ + 1", "@ - 2", "(uint)@ - 3", "2 * @", "@ % 4", "(char)@"])
                    .replace('@', id);
                Node::condition(format!("({id} {comparison} {bound})"), [])
            }
            4 | 5 => {
                let mask = self.pick(&[1, 2, 3, 7, 31]);
                let test = self.pick(&["==", "!="]);
                Node::condition(format!("((@ & {mask}) {test} 0)"), [self.value(Scalar::Uint.into(), inner)])
            }
            _ => {
                let ty = self.any_type();
                let reduce = if ty.width > 1 { self.pick(&["any", "all"]) } else { "" };
                Node::condition(format!("{reduce}(@ {comparison} @)"), [self.value(ty, inner), self.value(ty, inner)])
            }
        }
    }
}
