//! Program binaries. An input is a binary's body, which gets a true header here, so that its contents are reached.

use std::sync::LazyLock;

use fastrand::Rng;
use weft_ir::Module;
use weft_preprocess::Options;
use weft_runtime::program::Binary;

const HEADER_BYTES: usize = 52;
const EXECUTABLE: u8 = 2;
const PREPROCESSED: u8 = 0;
/// Stands for the build that is running, as the field `writer`, so that inputs outlive a build.
const THIS_BUILD: &[u8] = b"\x01\x04this";

/// One body whose IR is read, and one whose two units are compiled again and linked.
pub fn examples(options: &str, code: &str) -> Vec<Vec<u8>> {
    let contents = |units: &[&str]| {
        let units: Vec<_> = units.iter().map(|code| (options, PREPROCESSED, code)).collect();
        postcard::to_stdvec(&(EXECUTABLE, units)).expect("it is plain data")
    };
    let foreign = [contents(&[code, "int twice(int x) { return 2 * x; }"]), vec![0]].concat();
    let own = load(&foreign).map(|module| [contents(&[""]), THIS_BUILD.into(), module.to_bytes()].concat());
    own.into_iter().chain([foreign]).collect()
}

/// Most of a body is small numbers, and one that changes a little still has a meaning.
pub fn mutate(rng: &mut Rng, input: &[u8], donor: &[u8]) -> Vec<u8> {
    let mut body = input.to_vec();
    for _ in 0..crate::changes(rng) {
        let at = rng.usize(..=body.len());
        let old = body.get(at).copied().unwrap_or_default();
        let (replaced, new) = match rng.u32(..10) {
            0 => (rng.usize(1..12), Vec::new()),
            1 => {
                let length = rng.usize(1..24);
                (length * rng.usize(..2), donor.iter().skip(rng.usize(..=donor.len())).take(length).copied().collect())
            }
            2 => (1, postcard::to_stdvec(&(u64::MAX >> rng.u32(..64)).wrapping_add(rng.u64(..2))).expect("a number")),
            3..=5 => (1, vec![rng.u8(..48)]),
            _ => (1, vec![old.wrapping_add_signed(rng.i8(-3..=3))]),
        };
        body.splice(at..body.len().min(at + replaced), new);
    }
    body
}

fn whole(body: &[u8]) -> Vec<u8> {
    let (version, length) = (1_u32.to_le_bytes(), (body.len() as u64).to_le_bytes());
    [&b"\x89WeftCL\n"[..], &version, &length, blake3::hash(body).as_bytes(), body].concat()
}

fn load(body: &[u8]) -> Option<Module> {
    let binary = Binary::load(&whole(body), Options::default().extensions).ok()?;
    Some(Module::clone(&binary.module))
}

pub fn parse(input: &[u8]) -> Option<Module> {
    static WRITER: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let empty = Binary::load(&whole(&[EXECUTABLE, 0, 0]), Options::default().extensions).expect("it is valid");
        let (_, _, writer): (u8, u8, Option<Vec<u8>>) =
            postcard::from_bytes(&empty.bytes()[HEADER_BYTES..]).expect("it follows the format");
        postcard::to_stdvec(&Some(writer.expect("this program has a build id"))).expect("it is plain data")
    });
    match input.windows(THIS_BUILD.len()).position(|window| window == THIS_BUILD) {
        Some(at) => load(&[&input[..at], &WRITER, &input[at + THIS_BUILD.len()..]].concat()),
        None => load(input),
    }
}
