use weft_printf::{Arguments, BadFormat, format};

/// The only string is at address 1.
struct Words<'a>(&'a [u64]);

impl Arguments for Words<'_> {
    fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn byte(&self, address: u64) -> Option<u8> {
        b"?weft\0".get(address as usize).copied()
    }
}

fn text(pattern: &str, words: &[u64]) -> Result<String, BadFormat> {
    let mut out = Vec::new();
    let result = format(pattern.as_bytes(), &mut Words(words), &mut out);
    assert!(result.is_ok() || out.is_empty());
    result.map(|()| String::from_utf8(out).unwrap())
}

#[test]
fn integers() {
    for (pattern, value, expected) in [
        ("%d %%", -5i64, "-5 %"),
        ("%u", -1, "4294967295"),
        ("%ld", i64::MIN, "-9223372036854775808"),
        ("%hhd", 200, "-56"),
        ("%+05d", 42, "+0042"),
        ("% -5d|", 42, " 42  |"),
        ("%08.3d", -7, "    -007"),
        ("%.0d", 0, ""),
        ("%#o", 8, "010"),
        ("%#.0o", 0, "0"),
        ("%#06X", 255, "0X00FF"),
        ("%#x", 0, "0"),
        ("%3c", 65, "  A"),
        ("%-5.3s|", 1, "wef  |"),
        ("%s", 1, "weft"),
        ("%p", 255, "0xff"),
    ] {
        assert_eq!(text(pattern, &[value as u64]).unwrap(), expected, "{pattern}");
    }
}

#[test]
fn floats() {
    for (pattern, value, expected) in [
        ("%f", 1.5f64, "1.500000"),
        ("%.0f", 2.5, "2"),
        ("%#.0f", 10.0, "10."),
        ("%+08.2f", -0.0, "-0000.00"),
        ("%e", 1234.5, "1.234500e+03"),
        ("%.0E", 1e-300, "1E-300"),
        ("%g", 100000.0, "100000"),
        ("%g", 999999.5, "1e+06"),
        ("%g", 0.0001234, "0.0001234"),
        ("%g", 0.00001, "1e-05"),
        ("%g", 0.0, "0"),
        ("%#.3g", 2.0, "2.00"),
        ("%a", 0.1875, "0x1.8p-3"),
        ("%a", 0.0, "0x0p+0"),
        ("%.0a", 1.5, "0x2p+0"),
        ("%012.2A", 255.0, "0X0001.FEP+7"),
        ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ("%05f", f64::NEG_INFINITY, " -inf"),
        ("%G", f64::NAN, "NAN"),
    ] {
        assert_eq!(text(pattern, &[value.to_bits()]).unwrap(), expected, "{pattern}");
    }
}

#[test]
fn vectors_and_stars() {
    assert_eq!(text("%#v3hhx", &[1, u64::MAX, 0]).unwrap(), "0x1,0xff,0");
    assert_eq!(text("%4.1v2hlf", &[1f64.to_bits(), 0.25f64.to_bits()]).unwrap(), " 1.0, 0.2");
    assert_eq!(text("%*.*d|", &[-4i64 as u64, 2, 7]).unwrap(), "07  |");
}

#[test]
fn a_bad_format_prints_nothing() {
    for pattern in ["a%", "%n", "%v5d", "%d %d", "%99999999999d", "%.40000f", "%s"] {
        assert_eq!(text(pattern, &[99]), Err(BadFormat), "{pattern}");
    }
}
