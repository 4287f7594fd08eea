//! The programs in `sources/`. Each starts at a line `// case: title[, with options]`.

use crate::{compile, module};

struct Case<'s> {
    title: &'s str,
    options: &'s str,
    source: &'s str,
}

fn cases(file: &str) -> impl Iterator<Item = Case<'_>> {
    file.split("// case: ").skip(1).map(|case| {
        let (title, source) = case.split_once('\n').unwrap();
        Case { title, options: title.split_once(", with ").map_or("", |(_, options)| options), source }
    })
}

fn logs(file: &str, should_build: bool) -> String {
    let log = |case: Case| {
        let compiled = compile(case.source, case.options);
        assert_eq!(compiled.module.is_some(), should_build, "{}\n{}", case.title, compiled.log);
        format!("=== {}\n{}", case.title, compiled.log)
    };
    cases(file).map(log).collect()
}

#[test]
fn restrictions() {
    insta::assert_snapshot!(logs(include_str!("sources/restrictions.cl"), false));
}

#[test]
fn mistakes() {
    insta::assert_snapshot!(logs(include_str!("sources/mistakes.cl"), false));
}

#[test]
fn warnings() {
    insta::assert_snapshot!(logs(include_str!("sources/warnings.cl"), true));
}

#[test]
fn accepted_programs_compile_alike_from_their_preprocessed_text() {
    for case in cases(include_str!("sources/accepted.cl")) {
        let text = compile(case.source, case.options).preprocessed();
        let (first, again) = (module(case.source, case.options), module(&text, case.options));
        assert_eq!(first.to_string(), again.to_string(), "{}", case.title);
        assert_eq!(weft_builtins::undefined(&first).next(), None, "{}", case.title);
    }
}
