//! Optimised against unoptimised code, on the interpreter.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use weft_interp::{Argument, Memory, Settings};
use weft_ir::launch::{ArgFact, Facts, NdRange};
use weft_ir::{Module, Space, verify};
use weft_opt::{Effort, canonicalise_loops, clean_up, make_reducible, optimise_library, optimise_watched, specialise};

use crate::generator::{self, SHARE, SLOT_SIZE};

const ITEMS: u64 = 4;

/// The seeds to try; `WEFTCL_SEEDS=FIRST..END` chooses others.
fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("WEFTCL_SEEDS").ok();
    let bounds = chosen.as_deref().and_then(|text| text.split_once(".."));
    bounds.map_or(0..400, |(first, end)| first.parse().unwrap()..end.parse().unwrap())
}

struct Case {
    seed: u64,
    module: Module,
    facts: Facts,
    scalars: [u64; 2],
    one_buffer: bool,
    by_value: Vec<u8>,
    expected: Vec<u8>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let scalars = [u32::MAX.into(), u64::MAX]
            .map(|ones| [rng.u64(0..9), rng.u64(..), !rng.u64(0..9)][rng.usize(0..3)] & ones);
        let one_buffer = rng.u32(0..4) == 0;
        let buffer = if one_buffer { ArgFact::Unknown } else { ArgFact::Disjoint };
        let known = scalars.map(|bits| if rng.u32(0..4) == 0 { ArgFact::Bits(bits) } else { ArgFact::Unknown });
        let by_value: Vec<u8> = (0..SLOT_SIZE).map(|_| rng.u8(..)).collect();
        let leading = ArgFact::Leading(by_value[..rng.usize(..=by_value.len())].to_vec());
        let facts = Facts {
            local_size: rng.bool().then_some([ITEMS as u32, 1, 1]),
            small_ids: rng.bool(),
            small_objects: rng.bool(),
            args: [buffer.clone(), buffer].into_iter().chain(known).chain([leading]).collect(),
            ..Facts::default()
        };
        let mut case =
            Self { seed, module: generator::module(seed), facts, scalars, one_buffer, by_value, expected: Vec::new() };
        verify::module(&case.module).unwrap();
        case.expected =
            case.run(&case.module).unwrap_or_else(|fault| panic!("seed {seed} is not well defined: {fault}"));
        case
    }

    fn run(&self, module: &Module) -> Result<Vec<u8>, String> {
        verify::module(module).map_err(|error| error.to_string())?;
        let (mut rng, mut memory) = (Rng::with_seed(self.seed), Memory::default());
        let [first, second] = ["first", "second"]
            .map(|name| memory.add(name, Space::Global, (0..ITEMS * SHARE as u64).map(|_| rng.u8(..)).collect()));
        let by_value = memory.add("struct", Space::Constant, self.by_value.clone());
        let words = [first, if self.one_buffer { first } else { second }, self.scalars[0], self.scalars[1], by_value];
        let range = NdRange { dims: 1, offset: [0; 3], global: [ITEMS, 1, 1], local: [ITEMS, 1, 1] };
        let settings = Settings { step_limit: 1 << 22, ..Settings::default() };
        weft_interp::run(module, &module.kernels[0], &range, &words.map(Argument::Word), &mut memory, &settings)
            .map_err(|fault| fault.to_string())?;
        Ok([memory.bytes(first), memory.bytes(second)].concat())
    }

    fn check(&self, pass: &str, before: &Module, after: &Module) {
        let result = self.run(after);
        let problem = result.as_ref().err().map_or("other results", String::as_str);
        assert!(
            result.as_ref() == Ok(&self.expected),
            "seed {}: {pass} gives {problem}\n{before}\nAFTER\n{after}",
            self.seed
        );
    }

    /// Verifies after each pass. If the result is wrong, it runs the code after each, to name the one at fault.
    ///
    /// `changes` counts how often each pass changed something.
    fn check_optimised(&self, mut module: Module, effort: Effort, changes: &mut BTreeMap<&str, u32>) {
        specialise(&mut module, &self.facts, &Settings::default().machine);
        let (mut before, mut again) = (module.clone(), module.clone());
        let mut last = HashMap::new();
        optimise_watched(&mut module, &self.facts, effort, &mut |pass, module, id| {
            let function = &module.functions[id];
            let code = function.blocks.clone();
            *changes.entry(pass).or_default() += u32::from(last.insert(id, code.clone()).is_none_or(|old| old != code));
            verify::function(function)
                .unwrap_or_else(|error| panic!("seed {}: {pass}: {error}\n{function}", self.seed));
        });
        if self.run(&module).as_ref() != Ok(&self.expected) {
            optimise_watched(&mut again, &self.facts, effort, &mut |pass, module, _| {
                self.check(pass, &std::mem::replace(&mut before, module.clone()), module);
            });
        }
        self.check("optimise", &before, &module);
    }
}

#[test]
fn optimising_keeps_results() {
    let mut changes = BTreeMap::new();
    for case in seeds().map(Case::new) {
        case.check_optimised(case.module.clone(), Effort::Quick, &mut changes);
        let mut module = case.module.clone();
        if case.seed % 4 == 0 {
            optimise_library(&mut module);
            case.check("optimise_library", &case.module, &module);
        }
        case.check_optimised(module, Effort::Best, &mut changes);
    }

    assert!(changes.values().all(|&count| count > 0), "the generator does not reach every pass: {changes:#?}");
}

#[test]
fn the_vectorisers_passes_keep_results() {
    for case in seeds().step_by(2).map(Case::new) {
        let mut module = case.module.clone();
        module.functions.values_mut().for_each(clean_up);
        case.check("clean_up", &case.module, &module);

        let mut module = case.module.clone();
        for function in module.functions.values_mut() {
            make_reducible(function);
            let structure = canonicalise_loops(function);
            assert_canonical(function, &structure);
        }
        case.check("canonicalise_loops", &case.module, &module);

        let kernel = module.kernels[0].function;
        weft_opt::inline_into(&mut module, kernel, |_, _| true);
        let body = &module.functions[kernel];
        assert!(body.reachable_insts().all(|value| !matches!(body[value].op, weft_ir::Op::Call(_))));
        case.check("inline_into", &case.module, &module);
    }
}

fn assert_canonical(function: &weft_ir::Function, structure: &weft_opt::analysis::structure::Structure) {
    use weft_opt::analysis::structure::{homes, uses};
    let (cfg, loops) = (&structure.cfg, &structure.loops);
    let homes = homes(function, cfg.order());
    for &block in cfg.order() {
        let is_forward = |&from: &_| cfg.position(from) < cfg.position(block);
        assert!(cfg.predecessors(block).iter().all(is_forward) || loops.headed_by(block).is_some());
        assert!(uses(function, block).all(|used| loops.around(homes[used]).all(|id| loops.contains(id, block))));
    }
    for (id, data) in loops.all.iter() {
        assert_eq!(cfg.predecessors(data.header), [structure.preheader(id), data.latches[0]]);
        assert!(data.latches.iter().all(|&latch| structure.dominators.dominates(data.header, latch)));
        for exit in structure.exit_blocks(function, id) {
            assert!(cfg.predecessors(exit).iter().all(|&from| loops.contains(id, from)));
        }
    }
}
