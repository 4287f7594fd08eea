use crate::{check, check_with};

#[test]
fn conditions() {
    let truths = [
        "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9",
        "-1 < 0 && !(-1 < 0u) && -1 >> 1 == -1 && 0xFFFFFFFFFFFFFFFF > 0",
        "-7 / 2 == -3 && -7 % 2 == -1 && ~0 == -1 && 010 == 8",
        "1 || 1 / 0",
        "(0 ? 1 / 0 : 1 ? 2 : 3) == 2",
        "'a' == 97 && '\\377' < 0 && true && !false && !unknown",
        "defined FLT_MAX && defined(cl_khr_fp64) && !defined unknown",
        "__has_attribute(__aligned__) && !__has_builtin(__builtin_nothing) && !__has_include(<none/such.h>)",
    ];
    for truth in truths {
        check(&format!("#if {truth}\nyes\n#else\nno\n#endif\n#if !({truth})\nno\n#endif"), "yes");
    }
}

#[test]
fn skipped_groups_may_hold_anything() {
    check(
        "#if 0\n#if junk(\n#else\ndon't\n#endif\n/*\n#endif\n*/ \"/*\"\n#bad\n#elif 1\na\n#elif 1/0\nb\n#else\nc\n#endif",
        "a",
    );
    check("#ifdef X\n#\n#elifndef X\na\n#endif // X", "a");
}

#[test]
fn headers() {
    let headers = [
        ("guarded.h", "// note\n#ifndef G\n#define G\ng\n#endif\n"),
        ("unguarded.h", "#ifndef U\n#define U\n#endif\nu"),
        ("either.h", "#ifndef E\n#define E\nfirst\n#else\nsecond\n#endif"),
        ("sub/once.h", "#pragma once\n#include \"inner.h\""),
        ("sub/inner.h", "__FILE__"),
    ];
    let twice = |name, expected| {
        check_with(format!("#include \"{name}\"\n#define H <{name}>\n#include H").as_bytes(), "", &headers, expected);
    };
    twice("guarded.h", "g");
    twice("unguarded.h", "u u");
    twice("either.h", "first second");
    twice("sub/once.h", "\"sub/inner.h\"");
    check_with(b"#include <guarded.h>\n#undef G\n#include <guarded.h>", "", &headers, "g g");
}

#[test]
fn include_next_goes_on_after_the_folder_of_the_current_header() {
    let root = tempfile::tempdir().unwrap();
    let mut options = String::new();
    for name in ["a", "b", "c"] {
        let folder = root.path().join(name);
        let text = format!("{name}\n#if __has_include_next(<value.h>)\n#include_next \"value.h\"\n#endif");
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("value.h"), text).unwrap();
        options += &format!(" -I\"{}\"", folder.display());
    }
    check_with(b"#include <value.h>", &options, &[], "a b c");
}

#[test]
fn folders_are_searched_in_order() {
    let root = tempfile::tempdir().unwrap();
    let mut options = String::new();
    for name in ["old -g copy", "new"] {
        let folder = root.path().join(name);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("value.h"), name).unwrap();
        options += &format!(" -I\"{}\"", folder.display());
    }
    check_with(b"#include \"value.h\"", &options, &[], "old -g copy");
    check_with(b"#include \"value.h\"", &options, &[("value.h", "embedded")], "embedded");
}

#[test]
fn pragmas() {
    check("#define N 4\n#pragma unroll N\na\n#pragma unknown N\nb", "#pragma unroll 4\na b");
    check("#define P(x) _Pragma(#x)\n#define ID(x) x\nID(a P(unroll 2) b)", "a\n#pragma unroll 2\nb");
    check("#pragma OPENCL EXTENSION cl_khr_fp64 : enable", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    check("#define X 1\n#pragma push_macro(\"X\")\n#undef X\nX\n#pragma pop_macro(\"X\")\nX", "X 1");
}

#[test]
fn line_numbers() {
    check("#line 40 \"a\\\\b.cl\"\n__LINE__ __FILE__\n# 7\n__LINE__", "40 \"a\\\\b.cl\" 7");
    check("a \\\n\\\n__LINE__ /*\n*/ __LINE__", "a 3 4");
}

#[test]
fn any_encoding_and_line_end() {
    check_with(b"\xEF\xBB\xBF#define N 4\\ \r\n2\r\n// gr\xF6\xDFe\rN \"\xE9\"\0", "", &[], "42 \"\\351\"");
    check("??=define A(x) x??(0??) <:1:>\nA(gr\u{F6}\u{DF}e)\u{A0};", "gr\u{F6}\u{DF}e[0][1];");
}
