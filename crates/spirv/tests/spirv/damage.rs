//! Damaged modules give an error or a module that verifies, and never a panic.

use weft_ir::verify;

use crate::{assemble, instructions, modules, translate};

#[test]
fn damaged_modules_are_refused_or_sound() {
    let mut corpus =
        vec![assemble("", modules::LOOP), assemble(modules::TABLES, "%from = OpLoad %constant_i32 %holder")];
    corpus.extend(instructions::CASES.iter().map(|(body, _)| assemble(instructions::VALUES, body)));
    let rounds = std::env::var("WEFTCL_DAMAGE_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..rounds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = rng.choice(&corpus).unwrap().clone();
        let (words, _) = bytes.as_chunks_mut::<4>();
        for _ in 0..rng.u8(1..4) {
            // The end is what differs between the modules.
            let place = words.len() - 1 - rng.usize(..words.len()).min(rng.usize(..words.len())) / rng.usize(1..4);
            let old = u32::from_le_bytes(words[place]);
            let choices = [rng.u32(..60), old ^ 1 << rng.u8(..32), old & !0xFFFF | rng.u32(..410), u32::MAX];
            words[place] = choices[rng.usize(..6) % 4].to_le_bytes();
        }
        let sizes = weft_spirv::spec_constants(&bytes);
        if let Ok(module) = translate(&bytes, &[]) {
            assert_eq!(verify::module(&module), Ok(()), "seed {seed}");
            assert!(sizes.is_ok(), "seed {seed}");
            accepted += 1;
        }
    }
    assert!(accepted > rounds / 100 && accepted < rounds / 2, "{accepted} of {rounds} were accepted");
}
