use weft_preprocess::{MathOptions, Options, Version};

use crate::check_with;

#[test]
fn definitions_and_their_quotes() {
    let options = r#"-DA -D B="40 + 2" -D C=\"abc\" -D D='*' -DE=' ' -D "F(x, y)=y x" -DG= -DH=1 -UH"#;
    check_with(b"A B C D E F(1, 2) G H", options, &[], "1 40 + 2 \"abc\" '*' ' ' 2 1 H");
}

#[test]
fn switches() {
    let options = Options::parse("-cl-fast-relaxed-math\t-cl-std=CL2.0 -cl-nv-maxrregcount=64 -I 'a b' -w").unwrap();
    assert!(options.math.contains(MathOptions::FINITE_MATH_ONLY | MathOptions::MAD_ENABLE) && options.no_warnings);
    assert_eq!((options.version, options.include_folders), (Version::Cl20, vec!["a b".into()]));
    assert!(Options::parse_link("-create-library -enable-link-options").unwrap().create_library);
}

#[test]
fn a_bad_option_is_named() {
    for (text, named) in [
        ("-cl-fast", "`-cl-fast`"),
        ("-cl-std=CL9", "CL3.1"),
        ("-w -D", "`-D` needs"),
        ("-D 1=2", "`1`"),
        ("-I my headers", "`headers`"),
        ("-I \"open", "never closed"),
        ("-create-library", "linking only"),
    ] {
        let message = Options::parse(text).unwrap_err().0;
        assert!(message.contains(named), "{text}: {message}");
    }
    assert!(Options::parse_link("-DX").is_err() && Options::parse_link("-enable-link-options").is_err());
}
