//! The entry points that libFuzzer calls. `crates/fuzz/run` builds and starts it.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use weft_fuzz::Parser;

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    name.parse().expect("PARSER is source, spirv or binary")
});

fuzz_target!(|input: &[u8]| {
    PARSER.check(input);
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    if rng.u32(..3) == 0 {
        return fuzzer_mutate(data, size, most);
    }
    let mutant = PARSER.mutate(&mut rng, &data[..size], &data[..size]);
    let size = mutant.len().min(most);
    data[..size].copy_from_slice(&mutant[..size]);
    size
});
