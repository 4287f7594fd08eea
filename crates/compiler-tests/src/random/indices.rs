//! Integer arithmetic on ids, worked out here for every work-item so that its range is known.

use super::{Generator, Scope};
use crate::number::Scalar;

/// An expression, and its value at each point of dimensions 0 and 1 in each round of one loop.
#[derive(Clone)]
pub(super) struct Formula {
    pub text: String,
    pub ty: Scalar,
    values: Vec<i128>,
}

fn wrap(ty: Scalar, value: i128) -> i128 {
    let unused = 128 - ty.bits();
    if ty.is_signed() { value << unused >> unused } else { value & ((1 << ty.bits()) - 1) }
}

impl Formula {
    /// The least and the greatest value.
    pub fn range(&self) -> (i128, i128) {
        self.values.iter().fold((i128::MAX, i128::MIN), |(low, high), &value| (low.min(value), high.max(value)))
    }

    fn cast(self, ty: Scalar) -> Self {
        let text = if ty == self.ty { self.text } else { format!("({ty}){}", self.text) };
        Self { text, ty, values: self.values.iter().map(|&value| wrap(ty, value)).collect() }
    }

    /// Gives nothing if C leaves any of the results undefined.
    fn combine(&self, operator: &str, right: Self) -> Option<Self> {
        let (ty, right) = (self.ty, right.cast(self.ty));
        let apply = |(&a, &b): (&i128, &i128)| {
            let exact = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a.wrapping_mul(b),
                "/" => a.checked_div(b)?,
                "%" => a.checked_rem(b).filter(|_| b != -1)?,
                "&" => a & b,
                "|" => a | b,
                "^" => a ^ b,
                "<<" => wrap(ty, a << b.rem_euclid(ty.bits().into())),
                ">>" => a >> b.rem_euclid(ty.bits().into()),
                "min" => a.min(b),
                _ => a.max(b),
            };
            Some(wrap(ty, exact)).filter(|&result| result == exact || !ty.is_signed())
        };
        let text = match operator {
            "min" | "max" => format!("{operator}({}, {})", self.text, right.text),
            _ => format!("({} {operator} {})", self.text, right.text),
        };
        Some(Self { text, ty, values: self.values.iter().zip(&right.values).map(apply).collect::<Option<_>>()? })
    }
}

const TYPES: &[Scalar] = &[Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Uint, Scalar::Long, Scalar::Ulong];

impl Generator {
    pub(super) fn formula(&mut self, scope: &Scope) -> Formula {
        let counter = self.rng.choice(&scope.counters).cloned().unwrap_or(("0".into(), 1));
        let ty = self.pick(TYPES);
        let mut formula = self.term(&counter, scope, true).cast(ty);
        for _ in 0..self.rng.u32(1..5) {
            let operator =
                self.pick(&["+", "+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>", "min", "max"]);
            let next = match self.rng.u32(..8) {
                0 => {
                    let narrow = self.pick(&[
                        Scalar::Char,
                        Scalar::Uchar,
                        Scalar::Short,
                        Scalar::Ushort,
                        Scalar::Int,
                        Scalar::Uint,
                    ]);
                    Some(formula.clone().cast(narrow).cast(self.pick(TYPES)))
                }
                1 => self.term(&counter, scope, false).cast(formula.ty).combine(operator, formula.clone()),
                2 if operator == "+" || operator == "-" => {
                    let row = self
                        .term(&counter, scope, true)
                        .cast(formula.ty)
                        .combine("*", self.term(&counter, scope, false));
                    row.and_then(|row| formula.combine(operator, row))
                }
                choice => formula.combine(operator, self.term(&counter, scope, choice == 3)),
            };
            formula = next.unwrap_or(formula);
        }
        formula
    }

    /// An id, or else something that all work-items share.
    fn term(&mut self, (counter, rounds): &(String, u32), scope: &Scope, id: bool) -> Formula {
        let ([width, height, _], [group, _, _]) = (self.global.map(i128::from), self.local.map(i128::from));
        let tabulate = |text: &str, value: &dyn Fn(i128, i128, i128) -> i128| {
            let points = (0..width * height * i128::from(*rounds))
                .map(|at| value(at % width, at / width % height, at / width / height));
            Formula { text: format!("(int){text}"), ty: Scalar::Int, values: points.collect() }
        };
        let (small, offset) = (i128::from(self.small), i128::from(self.offset[0]));
        match (id, self.rng.u32(..10)) {
            (true, 0 | 1) => tabulate("gy", &|_, y, _| y),
            (true, 2) if self.uses_groups => tabulate("get_local_id(0)", &|x, _, _| x % group),
            (true, 3) => tabulate("get_global_id(0)", &|x, _, _| x + offset),
            (true, _) => tabulate("gx", &|x, _, _| x),
            (false, 0) => tabulate("w", &|_, _, _| width),
            (false, 1) if !scope.in_helper => tabulate("small", &|_, _, _| small),
            (false, 2 | 3) if *rounds > 1 => tabulate(counter, &|_, _, round| round),
            (false, _) => {
                let constant = match self.rng.u32(..4) {
                    0 => self.pick(&[-1, -2, -4, -16, -33, 0x7fff_ffe0, -0x7fff_ffe0, 32_750]),
                    1 => self.pick(&[15, 16, 31, 32, 63, 64, 100, 120, 127, 128, 240, 255, 256, 1023]),
                    _ => self.rng.i128(1..9),
                };
                tabulate(&constant.to_string(), &|_, _, _| constant)
            }
        }
    }
}
