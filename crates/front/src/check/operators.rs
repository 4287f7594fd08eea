//! Arithmetic, comparisons, logic and assignment.

use weft_ir::{BinaryOp, IntCond, Op, Space};
use weft_preprocess::{Loc, TokenKind};

use super::Checker;
use super::conversions::{Purpose, encloses};
use crate::tree::{Ex, Kind, Reach};
use crate::types::{Opaque, Qualified, Quals, Scalar, Type};

/// A binary operator, by the token of its plain form.
pub type Operator = TokenKind;

/// The operations for signed, unsigned and floating-point operands.
fn operations(operator: Operator) -> Option<(BinaryOp, BinaryOp, Option<BinaryOp>)> {
    use BinaryOp::*;
    Some(match operator {
        TokenKind::Plus => (Add, Add, Some(FAdd)),
        TokenKind::Minus => (Sub, Sub, Some(FSub)),
        TokenKind::Star => (Mul, Mul, Some(FMul)),
        TokenKind::Slash => (SDiv, UDiv, Some(FDiv)),
        TokenKind::Percent => (SRem, URem, None),
        TokenKind::Amp => (And, And, None),
        TokenKind::Pipe => (Or, Or, None),
        TokenKind::Caret => (Xor, Xor, None),
        TokenKind::Shl => (Shl, Shl, None),
        TokenKind::Shr => (AShr, LShr, None),
        _ => return None,
    })
}

fn comparison(operator: Operator) -> Option<IntCond> {
    Some(match operator {
        TokenKind::EqEq => IntCond::Eq,
        TokenKind::Ne => IntCond::Ne,
        TokenKind::Lt => IntCond::SLt,
        TokenKind::Le => IntCond::SLe,
        TokenKind::Gt => IntCond::SGt,
        TokenKind::Ge => IntCond::SGe,
        _ => return None,
    })
}

fn promoted(ty: Type) -> Type {
    if let Type::Scalar(scalar) = ty { Type::Scalar(scalar.promoted()) } else { ty }
}

/// The type that comparing two of `ty` gives.
fn truth(ty: Type) -> Type {
    if let Type::Vector(scalar, lanes) = ty { Type::Vector(scalar.signed(), lanes) } else { Type::INT }
}

impl<'a> Checker<'a> {
    /// `+`, `-`, `~` or `!` before `e`.
    pub fn unary(&mut self, operator: Operator, e: Ex<'a>, loc: Loc) -> Ex<'a> {
        let e = self.value(e);
        let ty = promoted(e.ty);
        match operator {
            _ if ty.is_error() => e,
            TokenKind::Bang if ty.is_vector() => {
                self.node(Kind::Compare(IntCond::Eq, e, self.literal(0, ty, loc)), truth(ty), loc)
            }
            TokenKind::Bang => {
                let condition = self.condition(e);
                self.node(Kind::Not(condition), Type::INT, loc)
            }
            TokenKind::Plus if ty.element().is_some() => self.node(Kind::Convert(e), ty, loc),
            TokenKind::Minus if ty.element().is_some() => self.node(Kind::Negate(self.convert(e, ty)), ty, loc),
            TokenKind::Tilde if let Some(scalar) = ty.element().filter(|scalar| !scalar.is_float()) => {
                let ones = self.literal(scalar.ir().ones(), ty, loc);
                self.node(Kind::Binary(BinaryOp::Xor, self.convert(e, ty), ones), ty, loc)
            }
            _ => {
                self.reject(loc, format!("`{}` does not apply to `{}`", operator.spelling().unwrap_or_default(), e.ty))
            }
        }
    }

    pub fn binary(&mut self, operator: Operator, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Ex<'a> {
        let (a, b) = (self.value(a), self.value(b));
        let result = match operator {
            _ if a.ty.is_error() || b.ty.is_error() => return self.invalid(loc),
            TokenKind::Comma => Some(self.node(Kind::Comma(a, b), b.ty, loc)),
            TokenKind::AmpAmp | TokenKind::PipePipe => self.logical(operator == TokenKind::AmpAmp, a, b, loc),
            _ if let Some(cond) = comparison(operator) => self.compare(cond, a, b, loc),
            _ if a.ty.pointee().is_some() || b.ty.pointee().is_some() => self.pointer_arithmetic(operator, a, b, loc),
            _ => self.arithmetic(operator, a, b, loc),
        };
        result.unwrap_or_else(|| {
            let spelling = operator.spelling().unwrap_or_default();
            let error = self.error(loc, format!("`{spelling}` does not apply to `{}` and `{}`", a.ty, b.ty));
            if operator == TokenKind::Percent && (a.ty.has_floats() || b.ty.has_floats()) {
                error.help("use `fmod` for the remainder of floating-point numbers");
            }
            self.invalid(loc)
        })
    }

    /// The usual arithmetic conversions. A type of [`Type::Error`] means that a mismatch was reported.
    fn balance(&mut self, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Option<(Ex<'a>, Ex<'a>)> {
        let (left, right) = (a.ty.element()?, b.ty.element()?);
        let (vector, other) = if a.ty.is_vector() { (a.ty, b.ty) } else { (b.ty, a.ty) };
        let ty = match (vector, other) {
            (Type::Vector(element, _), Type::Scalar(scalar)) if scalar > element => {
                let message = format!("the scalar `{other}` has a higher rank than the elements of `{vector}`");
                let suffix = if (scalar, element) == (Scalar::Double, Scalar::Float) {
                    ", or write the constant with an `f`"
                } else {
                    ""
                };
                let invalid = self.reject_with(loc, message, format!("cast it to `{}`{suffix}", element.name()));
                return Some((invalid, invalid));
            }
            (Type::Vector(..), Type::Vector(..)) if vector != other => {
                let message = format!("the operands `{vector}` and `{other}` are different vector types");
                let invalid = match vector.lanes() == other.lanes() {
                    true => {
                        self.reject_with(loc, message, format!("convert one of them, as with `convert_{vector}(...)`"))
                    }
                    false => self.reject(loc, message),
                };
                return Some((invalid, invalid));
            }
            (Type::Vector(..), _) => vector,
            _ => Type::Scalar(left.max(right).promoted()),
        };
        Some((self.widen(a, ty), self.widen(b, ty)))
    }

    /// `e` as a `ty`, through the type of its elements.
    fn widen(&self, e: Ex<'a>, ty: Type<'a>) -> Ex<'a> {
        match (e.ty, ty) {
            (Type::Scalar(_), Type::Vector(scalar, _)) => self.convert(self.convert(e, Type::Scalar(scalar)), ty),
            _ => self.convert(e, ty),
        }
    }

    fn arithmetic(&mut self, operator: Operator, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Option<Ex<'a>> {
        let (signed, unsigned, float) = operations(operator)?;
        if float.is_none() && (a.ty.element()?.is_float() || b.ty.element()?.is_float()) {
            return None;
        }
        let (a, b) = match operator {
            TokenKind::Shl | TokenKind::Shr if b.ty.is_vector() && a.ty.lanes() != b.ty.lanes() => return None,
            TokenKind::Shl | TokenKind::Shr => (self.convert(a, promoted(a.ty)), self.widen(b, promoted(a.ty))),
            _ => self.balance(a, b, loc)?,
        };
        let op = match a.ty.element() {
            Some(scalar) if scalar.is_float() => float?,
            Some(scalar) if scalar.is_signed() => signed,
            Some(_) => unsigned,
            None => return Some(a),
        };
        Some(self.node(self.contracted(op, a, b).unwrap_or(Kind::Binary(op, a, b)), a.ty, loc))
    }

    /// A sum or difference with a product in it, as one operation.
    fn contracted(&self, op: BinaryOp, a: Ex<'a>, b: Ex<'a>) -> Option<Kind<'a>> {
        if !self.contracts || !matches!(op, BinaryOp::FAdd | BinaryOp::FSub) || self.frames.is_empty() {
            return None;
        }
        let factors = |e: Ex<'a>| match e.kind {
            Kind::Binary(BinaryOp::FMul, x, y) if e.reach != Reach::Constants => Some((x, y)),
            _ => None,
        };
        let signed = |e: Ex<'a>| if op == BinaryOp::FSub { self.node(Kind::Negate(e), e.ty, e.loc) } else { e };
        let operands = match factors(a) {
            Some((x, y)) => [x, y, signed(b)],
            None => factors(b).map(|(x, y)| [signed(x), y, a])?,
        };
        Some(Kind::Op(Op::MulAdd, self.list(&operands)))
    }

    fn pointer_arithmetic(&mut self, operator: Operator, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Option<Ex<'a>> {
        Some(match (operator, a.ty, b.ty) {
            (TokenKind::Plus, _, steps) if steps.is_integer() => self.offset(a, b, 1, loc),
            (TokenKind::Plus, steps, _) if steps.is_integer() => self.offset(b, a, 1, loc),
            (TokenKind::Minus, _, steps) if steps.is_integer() => self.offset(a, b, -1, loc),
            (TokenKind::Minus, Type::Pointer(left), Type::Pointer(right)) if left.ty.is_compatible(right.ty) => {
                let (ty, size) = (self.common_pointer(a, b)?, self.stride(a.ty, loc).unwrap_or(1));
                let [a, b] = [a, b].map(|e| self.convert(self.convert(e, ty), Type::LONG));
                let bytes = self.node(Kind::Binary(BinaryOp::Sub, a, b), Type::LONG, loc);
                // The division is exact, so a shift does it.
                let (op, by) = match (size as u64).is_power_of_two() {
                    true => (BinaryOp::AShr, size.ilog2().into()),
                    false => (BinaryOp::SDiv, size as u64),
                };
                self.node(Kind::Binary(op, bytes, self.literal(by, Type::LONG, loc)), Type::LONG, loc)
            }
            _ => return None,
        })
    }

    /// The type that both operands convert to, where one is a pointer.
    fn common_pointer(&mut self, a: Ex<'a>, b: Ex<'a>) -> Option<Type<'a>> {
        match (a.ty, b.ty) {
            (Type::Pointer(_), _) if self.is_null(b) => Some(a.ty),
            (_, Type::Pointer(_)) if self.is_null(a) => Some(b.ty),
            (Type::Pointer(left), Type::Pointer(right)) => {
                let spaces = [left.quals.space(), right.quals.space()];
                let space = spaces.into_iter().find(|&outer| spaces.iter().all(|&inner| encloses(outer, inner)))?;
                let target = if left.ty.is_compatible(right.ty) { *left } else { Type::Void.into() };
                let quals = Quals::of(space).with(left.quals).with(right.quals);
                Some(self.pointer_to(Qualified { quals, ..target }))
            }
            _ => None,
        }
    }

    fn compare(&mut self, cond: IntCond, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Option<Ex<'a>> {
        let is_handle = |ty| matches!(ty, Type::Opaque(Opaque::Queue | Opaque::DeviceEvent | Opaque::ReserveId));
        let common = match (a.ty, b.ty) {
            (Type::Pointer(_), other) if other.is_integer() => Some(a.ty),
            (other, Type::Pointer(_)) if other.is_integer() => Some(b.ty),
            (Type::Pointer(_), _) | (_, Type::Pointer(_)) => self.common_pointer(a, b),
            (left, _) if is_handle(left) && !cond.is_signed() => self.fit(b, left).map(|_| left),
            (_, right) if is_handle(right) && !cond.is_signed() => self.fit(a, right).map(|_| right),
            _ => None,
        };
        let (a, b) = match common {
            Some(ty) => (self.convert(a, ty), self.convert(b, ty)),
            None => self.balance(a, b, loc)?,
        };
        Some(if a.ty.is_error() { a } else { self.node(Kind::Compare(cond, a, b), truth(a.ty), loc) })
    }

    fn logical(&mut self, is_and: bool, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Option<Ex<'a>> {
        if !a.ty.is_vector() && !b.ty.is_vector() {
            let (a, b) = (self.condition(a), self.condition(b));
            return Some(self.node(if is_and { Kind::And(a, b) } else { Kind::Or(a, b) }, Type::INT, loc));
        }
        let (a, b) = self.balance(a, b, loc)?;
        if a.ty.is_error() {
            return Some(a);
        }
        let [a, b] =
            [a, b].map(|e| self.node(Kind::Compare(IntCond::Ne, e, self.literal(0, e.ty, loc)), truth(e.ty), loc));
        Some(self.node(Kind::Binary(if is_and { BinaryOp::And } else { BinaryOp::Or }, a, b), a.ty, loc))
    }

    pub fn conditional(&mut self, test: Ex<'a>, a: Ex<'a>, b: Ex<'a>, loc: Loc) -> Ex<'a> {
        let (test, a, b) = (self.value(test), self.value(a), self.value(b));
        if [test, a, b].iter().any(|e| e.ty.is_error()) {
            return self.invalid(loc);
        }
        if test.ty.has_floats() {
            let message = format!("the condition of `?:` cannot be `{}`", test.ty);
            return self.reject_with(test.loc, message, "compare it with zero");
        }
        let both = |checker: &Self, ty| (checker.convert(a, ty), checker.convert(b, ty));
        let operands = match (a.ty, b.ty) {
            // Beside a vector condition, scalars are not promoted.
            (Type::Scalar(left), Type::Scalar(right)) if test.ty.is_vector() => {
                let ty = Type::Vector(left.max(right).max(Scalar::Char), test.ty.lanes());
                Some((self.widen(a, ty), self.widen(b, ty)))
            }
            (Type::Void, _) | (_, Type::Void) => Some(both(self, Type::Void)),
            (Type::Record(_) | Type::Opaque(_), other) => (a.ty == other).then_some((a, b)),
            (Type::Pointer(_), _) | (_, Type::Pointer(_)) => self.common_pointer(a, b).map(|ty| both(self, ty)),
            _ => self.balance(a, b, loc),
        };
        match operands {
            None => self.reject(loc, format!("`?:` cannot choose between `{}` and `{}`", a.ty, b.ty)),
            Some((a, _)) if a.ty.is_error() => a,
            Some((a, b)) if !test.ty.is_vector() => {
                let test = self.condition(test);
                self.node(Kind::Conditional(test, a, b), a.ty, loc)
            }
            Some((a, b)) if a.ty.is_vector() && truth(a.ty) == truth(test.ty) => {
                self.node(Kind::Select(test, a, b), a.ty, loc)
            }
            Some((a, _)) => {
                let message = format!("the condition `{}` cannot choose between elements of `{}`", test.ty, a.ty);
                self.reject_with(loc, message, "both need the same number of elements, of the same size")
            }
        }
    }

    pub fn assign(&mut self, target: Ex<'a>, value: Ex<'a>, loc: Loc) -> Ex<'a> {
        if !self.check_writable(target, loc) {
            return self.invalid(loc);
        }
        let value = self.coerce(value, target.ty, Purpose::Assignment);
        self.node(Kind::Assign(target, value), target.ty, loc)
    }

    /// `target operator= operand`, which gives the old value if `gives_old`.
    pub fn update(&mut self, operator: Operator, target: Ex<'a>, operand: Ex<'a>, gives_old: bool, loc: Loc) -> Ex<'a> {
        if !self.check_writable(target, loc) {
            return self.invalid(loc);
        }
        let value = self.binary(operator, self.node(Kind::Target, target.ty, loc), operand, loc);
        let value = self.coerce(value, target.ty, Purpose::Assignment);
        self.node(Kind::Update(target, value, gives_old), target.ty, loc)
    }

    /// `++` or `--`, with the `operator` of the addition or subtraction.
    pub fn step(&mut self, operator: Operator, target: Ex<'a>, gives_old: bool, loc: Loc) -> Ex<'a> {
        if target.ty.is_vector() && target.ty.has_floats() {
            let message = format!("`{}` cannot be incremented or decremented", target.ty);
            return self.reject_with(loc, message, "write `+= 1` or `-= 1`");
        }
        let one = self.literal(1, if target.ty.is_vector() { Type::CHAR } else { Type::INT }, loc);
        self.update(operator, target, one, gives_old, loc)
    }

    fn check_writable(&mut self, target: Ex<'a>, loc: Loc) -> bool {
        let root = target.root();
        let subject = std::fmt::from_fn(|f| match root.filter(|root| !root.name.is_empty()) {
            Some(root) => write!(f, "`{}`", root.name),
            None => f.write_str("this"),
        });
        let is_captured = root.is_some_and(|root| root.global.is_none() && (root.level as usize) < self.frames.len());
        let repeats = |lanes: &[u8]| (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index]));
        let (message, help) = match (target.ty, target.object) {
            (Type::Error, _) => return false,
            (Type::Opaque(Opaque::Image(..)), _) => (
                format!("{subject} is an image, which cannot be modified"),
                "change its pixels with `write_imagef` and its kin",
            ),
            (Type::Opaque(Opaque::Sampler), _) => {
                (format!("{subject} is a sampler, which cannot be modified"), "declare another sampler")
            }
            (Type::Pipe(..) | Type::Block(_), _) => {
                (format!("`{}` cannot be assigned", target.ty), "declare another variable")
            }
            (Type::Array(_), _) => {
                ("an array cannot be assigned as a whole".into(), "assign its elements, or wrap it in a struct")
            }
            (Type::Void, _) | (_, None) => (
                "this is only a value, which cannot be assigned to".into(),
                "assign to a variable, an element or a member",
            ),
            (_, Some(quals)) if quals.space == Some(Space::Constant) => (
                format!("{subject} is in `constant` memory, which cannot be written"),
                "keep data that changes in `global` or `private` memory",
            ),
            _ if is_captured => {
                (format!("a block cannot change {subject}, of which it has a copy"), "capture a pointer to it")
            }
            (_, Some(quals)) if quals.is_const => {
                (format!("{subject} is `const`, so it cannot be changed"), "remove `const` from its declaration")
            }
            (Type::Record(record), _) if record.layout().is_some_and(|layout| layout.has_const) => {
                (format!("`{}` has a `const` member, so it cannot be assigned", target.ty), "assign the other members")
            }
            _ if matches!(target.kind, Kind::Swizzle(_, lanes) if repeats(lanes)) => {
                ("a swizzle that repeats an element cannot be assigned to".into(), "name each element once")
            }
            _ => {
                root.inspect(|root| root.is_written.set(true));
                return !self.value(target).ty.is_error();
            }
        };
        self.error(loc, message).help(help);
        false
    }
}
