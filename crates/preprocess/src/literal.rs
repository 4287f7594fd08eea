//! The values of literals. Errors are sentences for a diagnostic.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number<'a> {
    Integer {
        value: u64,
        /// Octal, hexadecimal and binary constants may take an unsigned type without a suffix.
        decimal: bool,
        unsigned: bool,
        /// How many `l` the suffix has.
        longs: u8,
    },
    /// `digits` has no suffix. It is left as text so that it is rounded once, to the right type.
    Float { digits: &'a str, hexadecimal: bool, suffix: FloatSuffix },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatSuffix {
    None,
    Half,
    Float,
    Long,
}

pub fn number(text: &str) -> Result<Number<'_>, String> {
    let bytes = text.as_bytes();
    let (radix, start) = match bytes {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        _ => (10, 0),
    };
    let run = |from: usize, radix| from + bytes[from..].iter().take_while(|&&c| char::from(c).is_digit(radix)).count();
    let whole_end = run(start, radix);
    let has_point = radix != 2 && bytes.get(whole_end) == Some(&b'.');
    let mut end = if has_point { run(whole_end + 1, radix) } else { whole_end };
    if end - start == usize::from(has_point) {
        return Err(format!("the number `{text}` has no digits"));
    }
    let exponent = matches!((radix, bytes.get(end)), (10, Some(b'e' | b'E')) | (16, Some(b'p' | b'P')));
    if exponent {
        let digits = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        end = run(digits, 10);
        if end == digits {
            return Err(format!("the exponent of `{text}` has no digits"));
        }
    }
    let (digits, suffix) = text.split_at(end);
    if has_point || exponent {
        if radix == 16 && !exponent {
            return Err(format!("the hexadecimal number `{text}` needs an exponent, such as `p0`"));
        }
        let suffix = match suffix {
            "" => FloatSuffix::None,
            "h" | "H" | "f16" | "F16" => FloatSuffix::Half,
            "f" | "F" => FloatSuffix::Float,
            "l" | "L" => FloatSuffix::Long,
            _ => return Err(format!("`{suffix}` is not a suffix for a floating-point number")),
        };
        return Ok(Number::Float { digits, hexadecimal: radix == 16, suffix });
    }
    let signless = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let longs = match signless.unwrap_or(suffix) {
        "" => 0,
        "l" | "L" => 1,
        "ll" | "LL" => 2,
        "f" | "F" if signless.is_none() => return Err(format!("`{text}` needs a decimal point: write `{digits}.0f`")),
        _ => return Err(format!("`{suffix}` is not a suffix for an integer")),
    };
    let radix = if radix == 10 && bytes[0] == b'0' && end > 1 { 8 } else { radix };
    match u64::from_str_radix(&digits[start..], radix) {
        Ok(value) => Ok(Number::Integer { value, decimal: radix == 10, unsigned: signless.is_some(), longs }),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
            Err(format!("`{text}` does not fit in 64 bits"))
        }
        Err(_) => Err(format!("`{text}` starts with 0, so it is octal and cannot hold the digits 8 and 9")),
    }
}

/// The value of a character constant, which has type `int`.
pub fn character(text: &str) -> Result<i32, String> {
    let wide = text.starts_with('L');
    let mut units = Vec::new();
    unescape(text, wide, |unit| units.push(unit))?;
    match units[..] {
        [] => Err("a character constant cannot be empty".into()),
        [.., unit] if wide => Ok(unit as i32),
        [unit] => Ok(i32::from(unit as i8)),
        _ => Ok(units.iter().fold(0, |value, &unit| value << 8 | unit as i32)),
    }
}

/// Appends the bytes of a string literal, with no zero after them.
pub fn string(text: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
    if text.starts_with('L') {
        return Err("OpenCL C has no wide strings; remove the `L`".into());
    }
    unescape(text, false, |unit| bytes.push(unit as u8))
}

/// Emits the code points (if `wide`) or bytes between the quotes.
fn unescape(text: &str, wide: bool, mut emit: impl FnMut(u32)) -> Result<(), String> {
    let mut rest = &text[1 + usize::from(wide)..text.len() - 1];
    let take = |rest: &mut &str| {
        let c = rest.chars().next()?;
        *rest = &rest[c.len_utf8()..];
        Some(c)
    };
    let digits = |rest: &mut &str, radix: u32, most: usize| {
        let (digits, after) = rest.split_at(rest.chars().take(most).take_while(|c| c.is_digit(radix)).count());
        *rest = after;
        u32::from_str_radix(digits, radix).ok()
    };
    while let Some(mut c) = take(&mut rest) {
        if c == '\\' && rest.starts_with(|c| matches!(c, '0'..='7' | 'x')) {
            let value = match rest.strip_prefix('x') {
                Some(after) => {
                    rest = after;
                    digits(&mut rest, 16, usize::MAX)
                }
                None => digits(&mut rest, 8, 3),
            };
            let value = value.filter(|&value| wide || value <= 0xFF);
            emit(value.ok_or_else(|| format!("a numeric escape in {text} is not a value from 0 to 255"))?);
            continue;
        }
        if c == '\\' {
            c = match take(&mut rest).unwrap_or(c) {
                'a' => '\x07',
                'b' => '\x08',
                'e' | 'E' => '\x1B',
                'f' => '\x0C',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0B',
                kind @ ('u' | 'U') => digits(&mut rest, 16, if kind == 'u' { 4 } else { 8 })
                    .and_then(char::from_u32)
                    .ok_or_else(|| format!("a `\\{kind}` escape in {text} names no character"))?,
                other => other,
            };
        }
        if wide {
            emit(c.into());
        } else {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| emit(byte.into()));
        }
    }
    Ok(())
}
