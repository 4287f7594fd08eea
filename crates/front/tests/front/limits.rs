//! Long and deep sources, compiled from a thread with a tiny stack.

use std::thread;

use weft_front::limits;

use crate::{compile, module};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    thread::Builder::new().stack_size(64 << 10).spawn(test).unwrap().join().unwrap();
}

fn function(body: &str) -> String {
    format!("int f(int x, global int *p) {{ {body} }}")
}

#[test]
fn chains_have_no_limit() {
    on_small_stack(|| {
        let chains = [
            ("return x", " + x", ";"),
            ("return x", " && *p", ";"),
            ("if (x", " || *p", ") x++; return x;"),
            ("return x", ", x", ";"),
            ("return ", "x = ", "1;"),
            ("return ", "x ? *p : ", "0;"),
            ("", "if (x) *p = 1; else ", "return 0;"),
            ("int2 v = x; return v", ".yx", ".x;"),
        ];
        for (before, link, after) in chains {
            module(&function(&format!("{before}{}{after}", link.repeat(20_000))), "");
        }
    });
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    on_small_stack(|| {
        let shapes = [
            ("return ", "(", "x", ")", ";"),
            ("return ", "- ", "x", "", ";"),
            ("return ", "(int)", "x", "", ";"),
            ("return ", "p[", "x", "]", ";"),
            ("", "{", "", "}", ""),
            ("", "while (x) ", ";", "", ""),
            ("int y = ", "{", "x", "}", ";"),
            ("int ", "(", "y", ")", ";"),
        ];
        for (before, open, middle, close, after) in shapes {
            let source = |depth| function(&[before, &open.repeat(depth), middle, &close.repeat(depth), after].concat());
            module(&source(limits::NESTING as usize - 8), "");
            let log = compile(&source(100_000), "").log;
            assert_eq!(log.matches("error").count(), 1, "{log}");
            assert!(log.contains("nest more than"), "{log}");
        }
    });
}

#[test]
fn huge_types_and_initialisers_are_refused() {
    let chain = |link: fn(usize) -> String| "typedef int t0;".to_owned() + &(0..5000).map(link).collect::<String>();
    let sources = [
        (chain(|n| format!("typedef t{n} *t{};", n + 1)), "nests more than"),
        (chain(|n| format!("typedef struct {{ t{n} a; }} t{};", n + 1)), "nests more than"),
        ("typedef int huge[1L << 38][1L << 38];".into(), "is larger than"),
        ("constant char sparse[] = {[1L << 35] = 1};".into(), "initialised variables take more than"),
        ("constant char dense[] = {[0 ... 1 << 30] = 1};".into(), "ranges stand for more than"),
        (
            format!("constant char wide[][999] = {{[0 ... 9999] = {{{}}}}};", "1,".repeat(999)),
            "ranges stand for more than",
        ),
    ];
    for (source, message) in sources {
        let compiled = compile(&source, "");
        assert!(compiled.module.is_none() && compiled.log.contains(message), "{}", compiled.log);
    }
}
