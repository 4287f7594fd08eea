use crate::run;

fn log(source: &str) -> String {
    run(source.as_bytes(), "", &[("self.h", "#include \"self.h\"")]).1.log()
}

#[test]
fn messages() {
    let source = "#include <stdio.h>\n#define J(a, b) a ## b\n\tint x = J(+, /) J(1);\n#define J 2\n#if 1 +\n#endif\n\
                  #pragma OPENCL EXTENSION cl_none : enable\n#error don't\nchar *s = \u{201C}a\";\n#else\n#ifdef J\n/* open";
    insta::assert_snapshot!(log(source));
}

#[test]
fn input_past_a_limit_gets_one_short_error() {
    let doubling = |body: &str| {
        (0..40).map(|i| format!("#define M{}{}\n", i + 1, body.replace('@', &format!("M{i}")))).collect::<String>()
    };
    for source in [
        format!("{}M40", doubling(" @ + @")),
        format!("#define J(x) x##x\n#define M0(x) J(x)\n{}M40(a)", doubling("(x) @(M0(x))")),
        format!("#define F(x) x\n{}1{}", "F(".repeat(1000), ")".repeat(1000)),
        format!("#if {}1\n#endif", "(-".repeat(100_000)),
        "#include \"self.h\"".into(),
    ] {
        let log = log(&source);
        assert!(log.matches("error").count() == 1 && log.contains("limit") && log.len() < 1000, "{log}");
    }
}

#[test]
fn the_log_is_bounded() {
    let log = log(&"@ ".repeat(100_000));
    assert!(log.len() < 10_000 && log.ends_with("only the first 20 errors are shown\n"), "{log}");
}

#[test]
fn options_silence_or_raise_warnings() {
    let diagnose = |options| run(b"#warning mind", options, &[]).1;
    assert!(diagnose("").log().starts_with("warning") && !diagnose("").diagnostics.has_errors());
    assert_eq!(diagnose("-w").log(), "");
    assert!(diagnose("-Werror").diagnostics.has_errors());
}

#[test]
fn any_line_number_can_be_shown() {
    assert!(log("#line 0\n@").contains("test.cl:1:1"));
    assert!(log("#line 4294967295\n\n@").contains("test.cl:4294967295:1"));
}
