//! OpenCL C's `printf`: C99's conversions, and `%vN` for vectors. The result never depends on the host's locale.

#![forbid(unsafe_code)]

mod float;

/// The most that a width or a precision may ask for.
pub const WIDEST: usize = 1 << 15;

/// The arguments of one call.
pub trait Arguments {
    /// The next scalar or vector element: an integer extended to 64 bits, the bits of an `f64`, or an address.
    fn word(&mut self) -> Option<u64>;

    /// The byte of a string at `address`.
    fn byte(&self, address: u64) -> Option<u8>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the format of `printf` is not valid, or does not match its arguments")]
pub struct BadFormat;

/// Appends the text of one call to `out`. On failure `out` is left as it was.
pub fn format(format: &[u8], arguments: &mut impl Arguments, out: &mut Vec<u8>) -> Result<(), BadFormat> {
    let start = out.len();
    append(format, arguments, out).ok_or_else(|| {
        out.truncate(start);
        BadFormat
    })
}

fn append(mut rest: &[u8], arguments: &mut impl Arguments, out: &mut Vec<u8>) -> Option<()> {
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' || eat(&mut rest, b"%") {
            out.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut rest, arguments)?;
        for element in 0..conversion.elements {
            if element > 0 {
                out.push(b',');
            }
            conversion.write(arguments.word()?, arguments, out)?;
        }
    }
    Some(())
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// A number written out, or `*` for one among the arguments. Without either it is 0.
fn amount(rest: &mut &[u8], arguments: &mut impl Arguments) -> Option<i32> {
    if eat(rest, b"*") {
        return Some(arguments.word()? as i32);
    }
    let digits = rest.split_off(..rest.iter().take_while(|c| c.is_ascii_digit()).count())?;
    digits.iter().try_fold(0i32, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()))
}

struct Conversion {
    left: bool,
    /// What stands before a signed number that is not negative.
    positive: &'static str,
    alternative: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    elements: i32,
    /// The width of an integer argument.
    bits: u32,
    letter: u8,
}

impl Conversion {
    fn parse(rest: &mut &[u8], arguments: &mut impl Arguments) -> Option<Self> {
        let flags = rest.split_off(..rest.iter().take_while(|c| b"-+ #0".contains(c)).count())?;
        let width = amount(rest, arguments)?;
        let precision = if eat(rest, b".") { usize::try_from(amount(rest, arguments)?).ok() } else { None };
        let elements =
            if eat(rest, b"v") { amount(rest, arguments).filter(|n| [2, 3, 4, 8, 16].contains(n))? } else { 1 };
        let lengths = [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("z", 64), ("t", 64), ("j", 64)];
        let conversion = Self {
            left: flags.contains(&b'-') || width < 0,
            positive: ["+", " "].into_iter().find(|sign| flags.contains(&sign.as_bytes()[0])).unwrap_or(""),
            alternative: flags.contains(&b'#'),
            zeros: flags.contains(&b'0'),
            width: width.unsigned_abs() as usize,
            precision,
            elements,
            bits: lengths.into_iter().find(|(text, _)| eat(rest, text.as_bytes())).map_or(32, |(_, bits)| bits),
            letter: *rest.split_off_first()?,
        };
        (conversion.width.max(precision.unwrap_or(0)) <= WIDEST).then_some(conversion)
    }

    fn write(&self, word: u64, arguments: &impl Arguments, out: &mut Vec<u8>) -> Option<()> {
        match self.letter {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => self.integer(word, out),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => self.float(f64::from_bits(word), out),
            b'c' => self.pad("", &[word as u8], false, out),
            b'p' => self.pad("0x", format!("{word:x}").as_bytes(), false, out),
            b's' if word == 0 => self.pad("", b"(null)", false, out),
            b's' => {
                let bytes = (word..).take(self.precision.unwrap_or(usize::MAX)).map(|at| arguments.byte(at));
                self.pad("", &bytes.take_while(|&byte| byte != Some(0)).collect::<Option<Vec<u8>>>()?, false, out);
            }
            _ => return None,
        }
        Some(())
    }

    fn integer(&self, word: u64, out: &mut Vec<u8>) {
        let unused = 64 - self.bits;
        let (unsigned, signed) = (word << unused >> unused, (word << unused) as i64 >> unused);
        let marked = self.alternative && unsigned != 0;
        let (prefix, digits) = match self.letter {
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'X' => (if marked { "0X" } else { "" }, format!("{unsigned:X}")),
            _ => (if signed < 0 { "-" } else { self.positive }, signed.unsigned_abs().to_string()),
        };
        let digits = digits.trim_start_matches('0');
        let octal_zero = usize::from(self.letter == b'o' && self.alternative);
        let least = self.precision.unwrap_or(1).max(digits.len() + octal_zero);
        self.pad(prefix, format!("{digits:0>least$}").as_bytes(), self.precision.is_none(), out);
    }

    fn float(&self, value: f64, out: &mut Vec<u8>) {
        let style = self.letter.to_ascii_lowercase();
        let mut prefix = String::from(if value.is_sign_negative() { "-" } else { self.positive });
        prefix += if style == b'a' && value.is_finite() { "0x" } else { "" };
        let mut digits = float::digits(value.abs(), style, self.precision, self.alternative);
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), value.is_finite(), out);
    }

    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool, out: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match (self.left, self.zeros && takes_zeros) {
            (true, _) => (0, 0, missing),
            (false, true) => (0, missing, 0),
            (false, false) => (missing, 0, 0),
        };
        out.extend(std::iter::repeat_n(b' ', before).chain(prefix.bytes()).chain(std::iter::repeat_n(b'0', zeros)));
        out.extend(body.iter().copied().chain(std::iter::repeat_n(b' ', after)));
    }
}
