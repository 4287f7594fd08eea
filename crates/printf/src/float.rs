//! The digits of floating-point numbers.

/// A magnitude in the style `f`, `e`, `g` or `a`, in lower case and without `0x`.
pub fn digits(value: f64, style: u8, precision: Option<usize>, alternative: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let places = precision.unwrap_or(6);
    let (mut number, exponent) = match style {
        b'f' => (format!("{value:.places$}"), None),
        b'e' => scientific(value, places),
        b'a' => hexadecimal(value, precision),
        _ => {
            let places = places.max(1) - 1;
            match scientific(value, places) {
                (_, Some(exponent)) if (-4..=places as i32).contains(&exponent) => {
                    (format!("{value:.0$}", (places as i32 - exponent) as usize), None)
                }
                far_from_one => far_from_one,
            }
        }
    };
    if !number.contains('.') {
        number.push('.');
    }
    let trims_zeros = (style == b'g' && !alternative) || (style == b'a' && precision.is_none());
    let number = if trims_zeros { number.trim_end_matches('0') } else { &number };
    let number = if alternative { number } else { number.trim_end_matches('.') };
    match exponent {
        None => number.into(),
        Some(exponent) if style == b'a' => format!("{number}p{exponent:+}"),
        Some(exponent) => format!("{number}e{exponent:+03}"),
    }
}

fn scientific(value: f64, places: usize) -> (String, Option<i32>) {
    let text = format!("{value:.places$e}");
    let (number, exponent) = text.split_once('e').expect("this format has an exponent");
    (number.into(), exponent.parse().ok())
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, Option<i32>) {
    const PLACES: usize = 13;
    let (field, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { field.max(1) as i32 - 1023 };
    let places = precision.unwrap_or(PLACES);
    let kept = places.min(PLACES);
    // The significand and the power of two are exact as floats, so this rounds once.
    let significand = (u64::from(field != 0) << 52 | fraction) as f64;
    let rounded = (significand / (1u64 << (4 * (PLACES - kept))) as f64).round_ties_even() as u64;
    let digits = format!("{rounded:00$x}", kept + 1);
    (format!("{}.{:0<places$}", &digits[..1], &digits[1..]), Some(exponent))
}
