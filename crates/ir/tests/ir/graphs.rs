//! Dominators and loops of random graphs, against their definitions.

use std::collections::BTreeSet;

use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::loops::Loops;
use weft_ir::{Block, Function};

use crate::random_graph;

/// The blocks that `start` reaches without entering `avoided`.
fn reached(function: &Function, start: Block, avoided: Option<Block>) -> BTreeSet<Block> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && seen.insert(block) {
            pending.extend(function[block].terminator.successors());
        }
    }
    seen
}

fn for_random_graphs(check: impl Fn(&Function, &Cfg, &Dominators)) {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let function = random_graph(&mut rng);
        let cfg = Cfg::new(&function);
        check(&function, &cfg, &Dominators::new(&cfg));
    }
}

#[test]
fn a_dominator_lies_on_every_path() {
    for_random_graphs(|function, cfg, dominators| {
        assert_eq!(BTreeSet::from_iter(cfg.order().iter().copied()), reached(function, Function::ENTRY, None));
        for &above in cfg.order() {
            let without = reached(function, Function::ENTRY, Some(above));
            for &below in cfg.order() {
                assert_eq!(dominators.dominates(above, below), !without.contains(&below), "{function}");
                let both = |&&block: &&Block| dominators.dominates(block, above) && dominators.dominates(block, below);
                assert_eq!(Some(&dominators.common(above, below)), cfg.order().iter().rfind(both), "{function}");
            }
        }
    });
}

#[test]
fn a_loop_holds_the_blocks_that_reach_its_back_edges() {
    for_random_graphs(|function, cfg, dominators| {
        let loops = Loops::new(cfg, dominators);
        for &header in cfg.order() {
            let is_latch = |block: &Block| {
                dominators.dominates(header, *block) && function[*block].terminator.successors().any(|to| to == header)
            };
            let Some(id) = loops.headed_by(header) else {
                assert!(!cfg.order().iter().any(is_latch), "{function}");
                continue;
            };
            let inside =
                |&block: &Block| block == header || reached(function, block, Some(header)).iter().any(is_latch);
            let expected: Vec<_> = cfg.order().iter().copied().filter(inside).collect();
            assert_eq!(loops.all[id].blocks, expected, "{function}");
        }
        for &block in cfg.order() {
            let around = loops.all.values().filter(|candidate| candidate.blocks.contains(&block)).count();
            assert_eq!(loops.depth(block) as usize, around, "{function}");
        }
    });
}
