mod directives;
mod faults;
mod macros;
mod options;

use weft_preprocess::{FileSystem, Options, Session, Token, preprocess, print};

fn run(source: &[u8], options: &str, headers: &[(&str, &str)]) -> (Vec<Token>, Session) {
    let embedded = headers.iter().map(|(name, text)| (name.to_string(), text.as_bytes().to_vec())).collect();
    let mut session = Session::default();
    let (options, has_builtin) = (Options::parse(options).unwrap(), |name: &str| name == "__builtin_expect");
    let tokens = preprocess("test.cl", source, &options, &FileSystem { embedded }, &has_builtin, &mut session);
    (tokens, session)
}

fn spellings((tokens, session): &(Vec<Token>, Session)) -> Vec<&str> {
    tokens.iter().map(|token| token.text(&session.symbols)).collect()
}

/// Checks that `source` gives the tokens of `expected` and no diagnostic, and that printing keeps tokens and lines.
#[track_caller]
fn check_with(source: &[u8], options: &str, headers: &[(&str, &str)], expected: &str) {
    let got = run(source, options, headers);
    assert_eq!(got.1.log(), "");
    let expected = run(format!("#pragma weft preprocessed\n{expected}").as_bytes(), "", &[]);
    assert_eq!(spellings(&got), spellings(&expected));

    let again = run(print(&got.0, &got.1).as_bytes(), options, &[]);
    assert_eq!(spellings(&again), spellings(&got));
    let lines = |(tokens, session): &(Vec<Token>, Session)| -> Vec<(String, u32)> {
        let places = tokens.iter().map(|token| session.sources.place(token.loc)).filter(|place| place.line != 0);
        places.map(|place| (session.sources.file_names()[place.file as usize].clone(), place.line)).collect()
    };
    assert_eq!(lines(&again), lines(&got));
}

#[track_caller]
fn check(source: &str, expected: &str) {
    check_with(source.as_bytes(), "", &[], expected);
}
