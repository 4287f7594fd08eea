//! Numbers, characters, strings and vector literals.

use std::cell::Cell;

use weft_ir::{Space, eval};
use weft_preprocess::literal::{self, FloatSuffix, Number};
use weft_preprocess::{Loc, MathOptions};

use super::Checker;
use super::conversions::Purpose;
use crate::tree::{Ex, Kind, StringLiteral};
use crate::types::{Array, Quals, Scalar, Type};

/// The bits of a hexadecimal float such as `0x1.8p3`, rounded to nearest.
fn hexadecimal_float(text: &str, scalar: Scalar) -> u64 {
    let (precision, highest): (i64, i64) = match scalar {
        Scalar::Half => (11, 15),
        Scalar::Float => (24, 127),
        _ => (53, 1023),
    };
    let (digits, exponent) = text[2..].split_once(['p', 'P']).unwrap_or((&text[2..], "0"));
    let huge = if exponent.starts_with('-') { i32::MIN } else { i32::MAX };
    let fraction_digits = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
    let mut exponent = i64::from(exponent.parse().unwrap_or(huge)) - 4 * fraction_digits;
    let mut mantissa = 0u128;
    for digit in digits.chars().filter_map(|c| c.to_digit(16)) {
        if mantissa >> 96 == 0 {
            mantissa = mantissa << 4 | u128::from(digit);
        } else {
            // Digits this far down only break ties.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let Some(top) = mantissa.checked_ilog2() else { return 0 };
    let leading = (exponent + i64::from(top)).max(1 - highest);
    let dropped = leading - (precision - 1) - exponent;
    let kept = match dropped {
        ..=0 => mantissa << -dropped,
        1..=120 => (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped,
        _ => 0,
    };
    // The leading bit of a normal number carries into the exponent's field.
    let infinity = ((2 * highest + 1) as u128) << (precision - 1);
    ((((leading + highest - 1) as u128) << (precision - 1)) + kept).min(infinity) as u64
}

fn decimal_float(text: &str, scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Float => text.parse::<f32>().map_or(0, |value| value.to_bits().into()),
        _ => eval::from_f64(scalar.ir(), text.parse().unwrap_or(0.0)),
    }
}

impl<'a> Checker<'a> {
    pub fn number(&mut self, text: &str, loc: Loc) -> Ex<'a> {
        match literal::number(text) {
            Err(message) => self.reject(loc, message),
            Ok(Number::Integer { value, decimal, unsigned, longs }) => {
                let allowed = |scalar: &Scalar| match scalar.is_signed() {
                    true => !unsigned,
                    false => unsigned || !decimal,
                };
                let types = &[Scalar::Int, Scalar::UInt, Scalar::Long][if longs > 0 { 2 } else { 0 }..];
                let fitting = types.iter().copied().filter(allowed).find(|scalar| scalar.holds(value.into()));
                self.literal(value, Type::Scalar(fitting.unwrap_or(Scalar::ULong)), loc)
            }
            Ok(Number::Float { digits, hexadecimal, suffix }) => {
                let scalar = match suffix {
                    FloatSuffix::Half => Scalar::Half,
                    FloatSuffix::Float => Scalar::Float,
                    _ if self.options.math.contains(MathOptions::SINGLE_PRECISION_CONSTANT) => Scalar::Float,
                    _ => Scalar::Double,
                };
                self.check_half(Type::Scalar(scalar), loc);
                let bits = if hexadecimal { hexadecimal_float(digits, scalar) } else { decimal_float(digits, scalar) };
                self.literal(bits, Type::Scalar(scalar), loc)
            }
        }
    }

    pub fn character(&mut self, text: &str, loc: Loc) -> Ex<'a> {
        match literal::character(text) {
            Ok(value) => self.literal((value as u32).into(), Type::INT, loc),
            Err(message) => self.reject(loc, message),
        }
    }

    /// A string with this content, and a zero after it.
    pub fn string(&mut self, content: &[u8], loc: Loc) -> Ex<'a> {
        let bytes = self.list(&[content, &[0]].concat());
        let array = self.arena.alloc(Array { element: Type::CHAR.into(), length: Some(bytes.len() as u64) });
        let string = self.arena.alloc(StringLiteral { bytes, global: Cell::new(None) });
        self.object(Kind::String(string), Type::Array(array), Some(Quals::of(Space::Constant)), loc)
    }

    /// A vector of type `ty` made of scalars and smaller vectors.
    pub fn compose(&mut self, ty: Type<'a>, parts: &[Ex<'a>], loc: Loc) -> Ex<'a> {
        let Type::Vector(scalar, lanes) = ty else { return self.invalid(loc) };
        let arena = self.arena;
        let parts: &[Ex] = arena.alloc_slice_fill_iter(parts.iter().map(|part| {
            let part = self.value(part);
            self.coerce(part, Type::lanes_of(scalar, part.ty.lanes()), Purpose::Element)
        }));
        let given: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if parts.iter().any(|part| part.ty.is_error()) {
            return self.invalid(loc);
        }
        if given != usize::from(lanes) {
            let message = format!("`{ty}` has {lanes} elements, but this gives {given}");
            return self.reject_with(loc, message, format!("give them all, or fill the vector with one: `({ty})(x)`"));
        }
        self.node(Kind::Compose(parts), ty, loc)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hexadecimal_floats_round_once() {
        let float = |text| f32::from_bits(hexadecimal_float(text, Scalar::Float) as u32);
        assert_eq!(float("0x1.8p1"), 3.0);
        assert_eq!(float("0x.0p99"), 0.0);
        assert_eq!(float("0x1.fffffep127"), f32::MAX);
        assert_eq!(float("0x1.ffffffp127"), f32::INFINITY);
        assert_eq!(float("0x1p99999999999"), f32::INFINITY);
        assert_eq!(float("0x1p-126"), f32::MIN_POSITIVE);
        assert_eq!(float("0x1p-149").to_bits(), 1);
        assert_eq!(float("0x1p-150").to_bits(), 0);
        assert_eq!(float("0x1.000001p0"), 1.0);
        assert_eq!(float("0x1.0000010000000000000000000000000000001p0"), 1.0 + f32::EPSILON);
        assert_eq!(hexadecimal_float("0x1.921fb54442d18p+1", Scalar::Double), std::f64::consts::PI.to_bits());
        assert_eq!(hexadecimal_float("0x1.ffcp15", Scalar::Half), 0x7bff);
    }
}
