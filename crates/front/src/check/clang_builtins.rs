//! Clang's `__builtin_` functions, as far as kernels use them. Those that OpenCL C can express are in the library.

use weft_ir::{Op, UnaryOp, eval};
use weft_preprocess::Loc;

use super::Checker;
use super::calls::Arguments;
use super::conversions::Purpose;
use crate::Library;
use crate::tree::{Ex, Kind, Reach};
use crate::types::{Scalar, Type, VECTOR_WIDTHS};

#[derive(Clone, Copy)]
pub enum Builtin<'a> {
    /// It takes this many arguments.
    Expect(usize),
    /// A hint that changes nothing.
    Hint,
    IsConstant,
    Shuffle,
    Float(Scalar, f64),
    CountBits(UnaryOp, Scalar),
    /// The built-in function of OpenCL C with this name, for this type.
    Math(&'a str, Scalar),
}

impl<'a> Builtin<'a> {
    /// How many arguments it takes, if that is fixed here.
    pub fn arguments(self) -> Option<usize> {
        match self {
            Self::Expect(count) => Some(count),
            Self::IsConstant | Self::CountBits(..) => Some(1),
            _ => None,
        }
    }

    /// The function that is called `__builtin_` and then `name`, unless the library defines that itself.
    pub fn named(name: &'a str, library: Library) -> Option<Self> {
        let stem = name.trim_end_matches('l');
        let integer = if stem == name { Scalar::UInt } else { Scalar::ULong };
        Some(match name {
            "expect" => Self::Expect(2),
            "expect_with_probability" => Self::Expect(3),
            "assume" | "unreachable" | "prefetch" => Self::Hint,
            "constant_p" => Self::IsConstant,
            "shufflevector" => Self::Shuffle,
            "inff" | "huge_valf" => Self::Float(Scalar::Float, f64::INFINITY),
            "inf" | "huge_val" => Self::Float(Scalar::Double, f64::INFINITY),
            "nanf" => Self::Float(Scalar::Float, f64::NAN),
            "nan" => Self::Float(Scalar::Double, f64::NAN),
            _ if let Ok(op @ (UnaryOp::Popcount | UnaryOp::Clz | UnaryOp::Ctz)) = stem.parse() => {
                Self::CountBits(op, integer)
            }
            _ if library.is_math(name) => Self::Math(name, Scalar::Double),
            _ => Self::Math(name.strip_suffix('f').filter(|name| library.is_math(name))?, Scalar::Float),
        })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn call_clang_builtin(
        &mut self,
        builtin: Builtin<'a>,
        name: &'a str,
        args: &[Ex<'a>],
        loc: Loc,
    ) -> Ex<'a> {
        let first = Purpose::Argument(0, name);
        match builtin {
            Builtin::Expect(_) => {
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
