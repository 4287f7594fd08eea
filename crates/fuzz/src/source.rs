//! Source with build options. An input's first line is a comment that holds the options.

use fastrand::Rng;
use weft_ir::Module;
use weft_preprocess::{Includes, Options};

const WORDS: &str = "( ) [ ] { } , ; : ? * & . -> ... = += ++ - ~ ! < >> # ## \" ' \\ /* ^ 0 1 -1 1.0f 1e999 0x1p-200h 2147483647 \
    0xffffffffffffffff 'a' \"s\" void bool char int uint long float double half float3 int16 size_t image2d_t sampler_t event_t \
    atomic_int pipe queue_t struct union enum typedef const volatile restrict static extern inline kernel global local constant \
    private generic read_only if else for while do switch case default break continue goto return sizeof vec_step printf \
    as_int convert_float4 .xyzw .lo .s7 [0] [] () {} (int) (float4) (void) ({1;}) ^{} NULL true __func__ __typeof__ _Alignof \
    _Static_assert __attribute__((aligned(8))) __attribute__((packed)) __attribute__((overloadable)) \
    __attribute__((ext_vector_type(4))) __attribute__((reqd_work_group_size(1,1,1))) _Pragma(\"unroll\") __VA_ARGS__ __VA_OPT__ \
    asm __auto_type __builtin_expect __builtin_astype _Generic block_t ndrange_t clk_event_t reserve_id_t enqueue_kernel read_pipe \
    to_global get_global_id barrier vload4 shuffle __attribute__((vec_type_hint(int))) __attribute__((opencl_unroll_hint(2))) \
    \"guarded.h\" <once.h> \"again.h\" M M( \\\n \r\n ??/ %: L'a' \"%v4hlf%s\" 0b1 1ul __COUNTER__ __FILE__ \u{FEFF} \
    defined __has_include __LINE__ \u{E9} \0";
const DIRECTIVES: &[&str] = &[
    "define",
    "define M(a, ...)",
    "undef",
    "if",
    "ifdef",
    "elif",
    "else",
    "endif",
    "include",
    "line",
    "error",
    "pragma once",
    "pragma push_macro(\"M\")",
    "pragma pop_macro(\"M\")",
    "pragma pack",
    "pragma OPENCL FP_CONTRACT",
    "pragma",
    "pragma unroll",
    "pragma OPENCL EXTENSION",
    "pragma clang loop",
];
const OPTIONS: &[&str] = &[
    "-cl-std=CL1.0",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-fast-relaxed-math",
    "-cl-single-precision-constant",
    "-Werror",
    "-cl-opt-disable",
    "-D",
    "-Dint=",
    "-DM(x)=x",
    "-I",
    "-U",
];

const HEADERS: &[(&str, &str)] = &[
    ("guarded.h", "#ifndef GUARD\n#define GUARD(x) #x\ntypedef int guarded;\n#endif\n"),
    ("once.h", "#pragma once\n#include \"guarded.h\"\n#define M(a, ...) a ## __VA_ARGS__"),
    ("again.h", "#ifndef M\n#include \"again.h\"\n#endif\n"),
];

struct Headers;

impl Includes for Headers {
    fn embedded(&self, name: &str) -> Option<&[u8]> {
        HEADERS.iter().find(|(known, _)| *known == name).map(|(_, text)| text.as_bytes())
    }
}

pub fn join(options: &[u8], code: &[u8]) -> Vec<u8> {
    [b"//", options, b"\n", code].concat()
}

fn split(input: &[u8]) -> (&[u8], &[u8]) {
    match (input.strip_prefix(b"//"), input.iter().position(|&c| c == b'\n')) {
        (Some(_), Some(end)) => (&input[2..end], &input[end + 1..]),
        _ => (b"", input),
    }
}

/// Words, runs of white space, and single other characters.
fn pieces(text: &[u8]) -> Vec<&[u8]> {
    let class = |c: &u8| (c.is_ascii_alphanumeric() || *c == b'_', *c == b' ');
    text.chunk_by(|a, b| class(a) == class(b) && class(a) != (false, false)).collect()
}

pub fn mutate(rng: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let ((options, code), donor) = (split(input), pieces(donor));
    let mut options = options.to_vec();
    while rng.u32(..8) == 0 {
        let value = if rng.u32(..4) == 0 { words[rng.usize(..words.len())] } else { "" };
        options.extend(format!(" {}{value}", OPTIONS[rng.usize(..OPTIONS.len())]).bytes());
    }
    let mut source = pieces(code);
    for _ in 0..crate::changes(rng) {
        let at = rng.usize(..=source.len());
        let (one, run) = (at..source.len().min(at + 1), at..source.len().min(at + rng.usize(1..12)));
        let word = words[rng.usize(..words.len())].as_bytes();
        let (replaced, new): (_, Vec<&[u8]>) = match rng.u32(..20) {
            0..=1 => (run, Vec::new()),
            2..=6 => (at..at, vec![b" ", word, b" "]),
            7..=9 => (one, vec![word]),
            10..=11 => (run, donor.iter().skip(rng.usize(..=donor.len())).take(rng.usize(1..30)).copied().collect()),
            12 => (at..at, source[run].repeat([1, 2, 30, 3000][rng.usize(..4)])),
            13 => (at..at, vec![b"\n#", DIRECTIVES[rng.usize(..DIRECTIVES.len())].as_bytes(), b" "]),
            // A name in place of a name keeps the grammar, and so reaches the type checker.
            _ => {
                let is_name = |piece: &[u8]| piece.first().is_some_and(u8::is_ascii_alphanumeric);
                let pool =
                    if rng.u32(..3) == 0 { words.iter().map(|word| word.as_bytes()).collect() } else { source.clone() };
                let at = (at..source.len()).find(|&at| is_name(source[at])).unwrap_or(at);
                (
                    at..source.len().min(at + 1),
                    pool.into_iter().skip(rng.usize(..100)).filter(|piece| is_name(piece)).take(1).collect(),
                )
            }
        };
        source.splice(replaced, new);
    }
    join(&options, &source.concat())
}

pub fn parse(input: &[u8]) -> Option<Module> {
    let (options, code) = split(input);
    let options = String::from_utf8_lossy(options);
    let _ = Options::parse_link(&options);
    let options = Options::parse(&options).ok()?;
    let compile =
        |code: &[u8], options| weft_front::compile("test.cl", code, options, &Headers, weft_builtins::library());
    let mut compilation = compile(code, &options);
    let Some(program) = compilation.module.take() else {
        assert!(compilation.log.contains("error"), "the build failed without a message");
        return None;
    };
    // This is what a later release makes of the program's binary.
    let later = Options { definitions: Vec::new(), no_warnings: true, ..options.clone() };
    let again = compile(compilation.preprocessed().as_bytes(), &later);
    let same = |again: &Module| {
        let text = |module: &Module| module.functions.values().map(ToString::to_string).collect::<String>();
        again.globals == program.globals && again.kernels == program.kernels && text(again) == text(&program)
    };
    assert!(again.module.as_ref().is_some_and(same), "the preprocessed source is another program\n{}", again.log);
    Some(program)
}
