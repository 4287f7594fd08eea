//! The values that go with a pointer, and tell which object it came from.

use weft_ir::{Args, BinaryOp, Builder, CastOp, Function, Space, Type, Value};

use crate::sites::{NULL, Subject};

#[derive(Clone, Copy)]
pub struct Provenance {
    /// The start of the object. The pointer is this plus `offset`.
    pub base: Value,
    pub offset: Value,
    /// The bytes from the start on that the code may use with no request. Outside private memory it may only read them.
    pub limit: Value,
    /// The object's half of a [`Subject`].
    pub object: Value,
    /// Where the pointer may be private: the start of the object's twin, if it is [`Subject::TWINNED`].
    pub twin: Option<Value>,
}

fn may_be_private(space: Space) -> bool {
    matches!(space, Space::Private | Space::Generic)
}

impl Provenance {
    /// That of a pointer to the start of an object without a twin.
    pub fn new(function: &mut Function, base: Value, object: usize, limit: u64) -> Self {
        let ty = function[base].ty;
        let space = ty.space().expect("only pointers have a provenance");
        let flags = match space {
            Space::Private => Subject::PRIVATE,
            Space::Global => Subject::GLOBAL,
            _ => 0,
        };
        let [offset, limit, object] =
            [0, limit, Subject::new(0, object).0 | flags].map(|bits| function.bits(Type::I64, bits));
        Self { base, offset, limit, object, twin: may_be_private(space).then(|| function.bits(ty, 0)) }
    }

    /// That of a pointer with constant bits.
    pub fn null(function: &mut Function, ty: Type, bits: u64) -> Self {
        let base = function.bits(ty, 0);
        Self { offset: function.bits(Type::I64, bits), ..Self::new(function, base, NULL, 0) }
    }

    pub fn types(space: Space) -> impl Iterator<Item = Type> {
        let pointer = Type::ptr(space);
        [pointer, Type::I64, Type::I64, Type::I64].into_iter().chain(may_be_private(space).then_some(pointer))
    }

    /// In the order of [`Self::types`].
    pub fn values(self) -> Args {
        [self.base, self.offset, self.limit, self.object].into_iter().chain(self.twin).collect()
    }

    /// The reverse of [`Self::values`].
    pub fn take(space: Space, values: &mut impl Iterator<Item = Value>) -> Self {
        let mut next = || values.next().expect("a pointer comes with its provenance");
        Self { base: next(), offset: next(), limit: next(), object: next(), twin: may_be_private(space).then(next) }
    }

    pub fn select(build: &mut Builder, condition: Value, a: Self, b: Self) -> Self {
        let space = build.ty(a.base).space().expect("the base is a pointer");
        Self::take(space, &mut a.values().into_iter().zip(b.values()).map(|(a, b)| build.select(condition, a, b)))
    }

    /// That of a `pointer` which is at `offset` in the same object.
    pub fn at(self, pointer: Value, offset: Value, build: &mut Builder) -> Self {
        let back = build.binary_with(BinaryOp::Mul, offset, -1);
        Self { base: build.ptr_add(pointer, back), offset, ..self }
    }

    pub fn moved(self, build: &mut Builder, bytes: Value) -> Self {
        let is_start = build.function.as_const(self.offset) == Some(0);
        Self { offset: if is_start { bytes } else { build.binary(BinaryOp::Add, self.offset, bytes) }, ..self }
    }

    pub fn cast(self, build: &mut Builder, space: Space) -> Self {
        let (ty, none) = (Type::ptr(space), build.int(Type::ptr(space), 0));
        let twin = may_be_private(space).then(|| self.twin.map_or(none, |twin| build.cast(CastOp::Space, twin, ty)));
        Self { base: build.cast(CastOp::Space, self.base, ty), twin, ..self }
    }
}
