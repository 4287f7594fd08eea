//! Clang's `__builtin_` functions, as far as kernels use them.

use weft_ir::{Op, UnaryOp, eval};
use weft_preprocess::Loc;

use super::Checker;
use super::calls::Arguments;
use super::conversions::Purpose;
use crate::tree::{Ex, Kind, Reach};
use crate::types::{Scalar, Type, VECTOR_WIDTHS};

#[derive(Clone, Copy)]
pub enum Builtin<'a> {
    Expect,
    /// A hint that changes nothing.
    Hint,
    IsConstant,
    Shuffle,
    Float(Scalar, f64),
    CountBits(UnaryOp, Scalar),
    /// The built-in function of OpenCL C with this name, for this type.
    Math(&'a str, Scalar),
}

impl Builtin<'_> {
    /// How many arguments it takes, if that is fixed here.
    pub fn arguments(self) -> Option<usize> {
        match self {
            Self::Expect => Some(2),
            Self::IsConstant | Self::CountBits(..) => Some(1),
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    /// The function that is called `__builtin_` and then `name`.
    pub(super) fn clang_builtin(&mut self, name: &'a str) -> Option<Builtin<'a>> {
        let stem = name.trim_end_matches('l');
        let integer = if stem == name { Scalar::UInt } else { Scalar::ULong };
        Some(match name {
            "expect" => Builtin::Expect,
            "assume" | "unreachable" | "prefetch" => Builtin::Hint,
            "constant_p" => Builtin::IsConstant,
            "shufflevector" => Builtin::Shuffle,
            "inff" | "huge_valf" => Builtin::Float(Scalar::Float, f64::INFINITY),
            "inf" | "huge_val" => Builtin::Float(Scalar::Double, f64::INFINITY),
            "nanf" => Builtin::Float(Scalar::Float, f64::NAN),
            "nan" => Builtin::Float(Scalar::Double, f64::NAN),
            _ if let Ok(op @ (UnaryOp::Popcount | UnaryOp::Clz | UnaryOp::Ctz)) = stem.parse() => {
                Builtin::CountBits(op, integer)
            }
            _ if self.is_math(name) => Builtin::Math(name, Scalar::Double),
            _ => Builtin::Math(name.strip_suffix('f').filter(|name| self.is_math(name))?, Scalar::Float),
        })
    }

    fn is_math(&mut self, name: &'a str) -> bool {
        let overloads = self.builtins(name);
        !overloads.is_empty() && overloads.iter().all(|overload| overload.signature.get().returns.has_floats())
    }

    pub(super) fn call_clang_builtin(
        &mut self,
        builtin: Builtin<'a>,
        name: &'a str,
        args: &[Ex<'a>],
        loc: Loc,
    ) -> Ex<'a> {
        let first = Purpose::Argument(0, name);
        match builtin {
            Builtin::Expect => {
                // A comparison stays one, so that a branch can use it as it is.
                let is_truth =
                    args[0].ty == Type::BOOL || (args[0].ty == Type::INT && matches!(args[0].kind, Kind::Compare(..)));
                let value = if is_truth { args[0] } else { self.coerce(args[0], Type::LONG, first) };
                match self.try_integer(args[1]) {
                    Some(expected) => self.node(Kind::Expect(value, expected != 0), value.ty, loc),
                    None => value,
                }
            }
            Builtin::Hint => self.literal(0, Type::Void, loc),
            Builtin::IsConstant => self.literal((args[0].reach == Reach::Constants).into(), Type::INT, loc),
            Builtin::Shuffle => self.shuffle(args, loc).unwrap_or_else(|| {
                self.reject(loc, format!("`{name}` takes two vectors of one type, and constant indices into them"))
            }),
            Builtin::Float(scalar, value) => {
                self.literal(eval::from_f64(scalar.ir(), value), Type::Scalar(scalar), loc)
            }
            Builtin::CountBits(op, scalar) => {
                let value = self.coerce(args[0], Type::Scalar(scalar), first);
                self.convert(self.node(Kind::Op(Op::Unary(op), self.list(&[value])), value.ty, loc), Type::INT)
            }
            Builtin::Math(plain, scalar) => {
                // The first argument decides the overload, and later integers may be exponents.
                let typed = |(index, &arg): (usize, &Ex<'a>)| match index == 0 || arg.ty.has_floats() {
                    true => self.coerce(arg, Type::Scalar(scalar), Purpose::Argument(index, name)),
                    false => arg,
                };
                let args: Arguments = args.iter().enumerate().map(typed).collect();
                if args.iter().any(|arg| arg.ty.is_error()) {
                    self.invalid(loc)
                } else {
                    self.call_by_name(plain, &[], &args, loc)
                }
            }
        }
    }

    fn shuffle(&mut self, args: &[Ex<'a>], loc: Loc) -> Option<Ex<'a>> {
        let &[a, b, ref indices @ ..] = args else { return None };
        let (Type::Vector(scalar, lanes), true) = (a.ty, a.ty == b.ty) else { return None };
        let width = VECTOR_WIDTHS.into_iter().find(|&width| usize::from(width) == indices.len())?;
        let lane = |&index: &Ex<'a>| match self.try_integer(index)? {
            -1 => Some(u8::MAX),
            lane => u8::try_from(lane).ok().filter(|&lane| lane < 2 * lanes),
        };
        let picked: Vec<u8> = indices.iter().map(lane).collect::<Option<_>>()?;
        let both = self.node(Kind::Compose(self.list(&[a, b])), Type::Vector(scalar, 2 * lanes), loc);
        Some(self.node(Kind::Swizzle(both, self.list(&picked)), Type::Vector(scalar, width), loc))
    }

    /// `__builtin_convertvector`, which converts each element as a cast would.
    pub fn convert_vector(&mut self, e: Ex<'a>, to: Type<'a>, loc: Loc) -> Ex<'a> {
        match self.value(e) {
            e if e.ty.is_error() || to.is_error() => self.invalid(loc),
            e if to.is_vector() && e.ty.lanes() == to.lanes() => self.node(Kind::Convert(e), to, loc),
            e => self.reject(loc, format!("`{}` and `{to}` are not vectors with the same number of elements", e.ty)),
        }
    }
}
