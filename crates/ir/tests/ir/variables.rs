//! Random reads and writes in random graphs must give, in SSA form, what plain variables would.

use weft_ir::variables::Variables;
use weft_ir::{Block, Builder, Function, Memory, SecondaryMap, Type, Value, verify};

use crate::random_graph;

#[derive(Clone, Copy)]
enum Step {
    Set(usize, u64),
    Copy(usize, usize),
    /// Stores the variable, which makes its value visible.
    Show(usize),
}

const VARIABLES: usize = 3;

fn add_steps(function: &mut Function, rng: &mut fastrand::Rng) -> SecondaryMap<Block, Vec<Step>> {
    let (mut variables, mut steps) = (Variables::default(), SecondaryMap::<Block, Vec<Step>>::new());
    let zero = function.bits(Type::I64, 0);
    let all = [(); VARIABLES].map(|()| variables.declare(zero));
    let slot = function.add_slot("", 8, 8);
    let (address, mut blocks) = (function.slot_address(slot), Vec::from_iter(function.blocks.keys()));
    rng.shuffle(&mut blocks);
    for block in blocks {
        for _ in 0..rng.u8(..4) {
            let (a, b) = (rng.usize(..VARIABLES), rng.usize(..VARIABLES));
            let step = [Step::Set(a, rng.u64(..)), Step::Copy(a, b), Step::Show(b)][rng.usize(..3)];
            let value = match step {
                Step::Set(_, bits) => function.bits(Type::I64, bits),
                Step::Copy(..) | Step::Show(_) => variables.read(function, block, all[b]),
            };
            match step {
                Step::Show(_) => _ = Builder::new(function, block).store(address, value, Memory::aligned(8)),
                Step::Set(..) | Step::Copy(..) => variables.write(block, all[a], value),
            }
            steps[block].push(step);
        }
    }
    variables.finish(function);
    steps
}

#[test]
fn every_read_sees_the_last_write() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let mut function = random_graph(&mut rng);
        let steps = add_steps(&mut function, &mut rng);
        assert_eq!(verify::function(&function), Ok(()), "{function}");

        let (mut plain, mut params) = ([0; VARIABLES], SecondaryMap::<Value, u64>::new());
        let mut block = Function::ENTRY;
        for _ in 0..40 {
            let bits = |value: &Value| function.as_const(*value).unwrap_or(params[*value]);
            let mut shown = function[block].insts.iter().map(|&store| bits(&function[store].args[1]));
            for &step in &steps[block] {
                match step {
                    Step::Set(to, bits) => plain[to] = bits,
                    Step::Copy(to, from) => plain[to] = plain[from],
                    Step::Show(variable) => assert_eq!(shown.next(), Some(plain[variable]), "{function}"),
                }
            }
            let Some(edge) = rng.choice(function[block].terminator.edges()) else { break };
            let args: Vec<_> = edge.args.iter().map(bits).collect();
            function[edge.to].params.iter().zip(args).for_each(|(&param, bits)| params[param] = bits);
            block = edge.to;
        }
    }
}
