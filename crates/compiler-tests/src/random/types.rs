//! The types that random kernels compute in.

use std::fmt;

use strum::IntoEnumIterator;

use super::{Generator, Place};
use crate::number::Scalar;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Type {
    pub scalar: Scalar,
    pub width: u32,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, width: 1 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.width {
            1 => write!(f, "{}", self.scalar),
            width => write!(f, "{}{width}", self.scalar),
        }
    }
}

impl Type {
    pub fn integer(self, signed: bool) -> Self {
        Self { scalar: self.scalar.integer(signed), ..self }
    }

    /// The scalars of a value of this type.
    pub fn components(self, value: &str) -> Vec<String> {
        match self.width {
            1 => vec![value.into()],
            width => (0..width).map(|index| format!("{value}.s{index:x}")).collect(),
        }
    }
}

impl Generator {
    pub(super) fn choose_types(&mut self) {
        let scalars: Vec<Scalar> = Scalar::iter().filter(|&scalar| scalar != Scalar::Half || !self.portable).collect();
        self.palette = vec![Scalar::Int.into(), Scalar::Uint.into()];
        for _ in 0..self.rng.u32(1..5) {
            let scalar = if self.one_in(4) { Scalar::Float } else { self.pick(&scalars) };
            let width = if self.one_in(4) { self.pick(&[2, 2, 3, 3, 4, 4, 4, 8, 16]) } else { 1 };
            self.palette.push(Type { scalar, width });
        }
        for index in 0..self.rng.u32(1..4) {
            let ty = self.any_type();
            let length = (ty.width == 1 && self.one_in(3)).then(|| self.rng.u32(1..5));
            self.record.push(Place { text: format!("f{index}"), ty, length, uniform: false, writable: true });
        }
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.pick(&self.palette.clone())
    }

    pub(super) fn record_declaration(&self) -> String {
        let fields = self.record.iter().map(|field| match field.length {
            Some(length) => format!("{} {}[{length}]; ", field.ty, field.text),
            None => format!("{} {}; ", field.ty, field.text),
        });
        format!("typedef struct {{ {}}} Record;\n", fields.collect::<String>())
    }
}
