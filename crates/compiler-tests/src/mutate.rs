//! Damaged source and options, which must give a valid module or a message.

use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use weft_ir::launch::Facts;
use weft_ir::{link, verify};
use weft_preprocess::{NoIncludes, Options};

use crate::check::FORM;

const WORDS: &str = "( ) [ ] { } , ; : ? * & . -> ... = += ++ - ~ ! < >> # ## \" ' \\ /* ^ 0 1 -1 1.0f 1e999 0x1p-200h 2147483647 \
    0xffffffffffffffff 'a' \"s\" void bool char int uint long float double half float3 int16 size_t image2d_t sampler_t event_t \
    atomic_int pipe queue_t struct union enum typedef const volatile restrict static extern inline kernel global local constant \
    private generic read_only if else for while do switch case default break continue goto return sizeof vec_step printf \
    as_int convert_float4 .xyzw .lo .s7 [0] [] () {} (int) (float4) (void) ({1;}) ^{} NULL true __func__ __typeof__ _Alignof \
    _Static_assert __attribute__((aligned(8))) __attribute__((packed)) __attribute__((overloadable)) \
    __attribute__((ext_vector_type(4))) __attribute__((reqd_work_group_size(1,1,1))) _Pragma(\"unroll\") __VA_ARGS__ __VA_OPT__ \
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

/// Words, runs of white space, and single other characters.
fn pieces(text: &str) -> Vec<&[u8]> {
    let class = |c: &u8| (c.is_ascii_alphanumeric() || *c == b'_', *c == b' ');
    text.as_bytes().chunk_by(|a, b| class(a) == class(b) && class(a) != (false, false)).collect()
}

/// The options and the source for `seed`.
fn mutant(corpus: &[String], seed: u64) -> (String, Vec<u8>) {
    let mut rng = Rng::with_seed(seed);
    let words: Vec<&str> = WORDS.split(' ').collect();
    let (original, donor) = (&corpus[rng.usize(..corpus.len())], pieces(&corpus[rng.usize(..corpus.len())]));
    let mut options =
        original.lines().find_map(|line| line.strip_prefix("// options: ")).unwrap_or_default().to_owned();
    while rng.u32(..4) == 0 {
        options = format!(
            "{options} {}{}",
            OPTIONS[rng.usize(..OPTIONS.len())],
            if rng.u32(..4) == 0 { words[rng.usize(..words.len())] } else { "" }
        );
    }
    let code: String = original.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect();
    let mut source = pieces(&code);
    for _ in 0..[1, 1, 1, 2, 2, 3, 8][rng.usize(..7)] {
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
    (options, source.concat())
}

/// Writes the mutant of `seed` to `path`, with its options on the first line.
pub fn save(corpus: &[String], seed: u64, path: &Path) -> Result<()> {
    let (options, source) = mutant(corpus, seed);
    Ok(std::fs::write(path, [format!("// options: {options}\n").as_bytes(), &source].concat())?)
}

pub fn check(corpus: &[String], seed: u64) -> Result<()> {
    println!("{FORM}{seed}");
    let (options, source) = mutant(corpus, seed);
    let Ok(options) = Options::parse(&options) else { return Ok(()) };
    let compile =
        |source: &[u8]| weft_front::compile("test.cl", source, &options, &NoIncludes, weft_builtins::library());
    let compilation = compile(&source);
    let Some(program) = &compilation.module else {
        ensure!(compilation.log.contains("error"), "the build failed without a message");
        return Ok(());
    };
    verify::module(program)?;
    let again = compile(compilation.preprocessed().as_bytes());
    ensure!(
        again.module.is_some_and(|again| again.to_string() == program.to_string()),
        "the preprocessed source is another program\n{}",
        again.log
    );
    for kernel in &program.kernels {
        let (mut module, facts) = (link::extract(program, kernel).module, Facts::default());
        weft_builtins::link(&mut module)?;
        if link::imports(&module).next().is_none() {
            let target = weft_cpu::target(weft_cpu::Isa::Avx2);
            weft_opt::specialise(&mut module, &facts, &target.machine);
            weft_opt::optimise(&mut module, &facts, weft_opt::Effort::Best);
            let plan = weft_simd::plans(&module, &facts, &target)[0];
            verify::module(&weft_simd::lower(module, &facts, &target, plan).module)?;
        }
    }
    Ok(())
}
