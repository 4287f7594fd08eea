//! The decisions of [`Variants`], on made-up times.

use weft_llvm::Isa;

use super::*;
use crate::compile::{Compiled, Optimised};

const COMPILE_NANOS: u64 = 10_000_000;
const PLANS: [Plan; 3] = [Plan::new(16, 1, 1), Plan::new(16, 2, 1), Plan::new(16, 4, 1)];

/// A kernel with one scalar parameter, whose requests are fulfilled at once.
struct Simulation {
    variants: Variants,
    params: Vec<KernelParam>,
    code: Compiled,
    compilations: u32,
}

impl Simulation {
    fn new() -> Self {
        let module = weft_ir::text::parse("fn @k export (n: i32) {\n return\n}\nkernel \"k\" @k").unwrap();
        let (params, facts) = (module.kernels[0].params.clone(), Facts::default());
        let binary =
            Optimised::new(module, &facts, Isa::BASELINE, Effort::Quick).generate(Plan::ONE_LANE.into(), Effort::Quick);
        Self { variants: Variants::default(), params, code: binary.unwrap().compiled, compilations: 0 }
    }

    fn compile(&mut self, plan: Plan) -> Arc<Binary> {
        self.compilations += 1;
        let mut code = self.code.clone();
        (code.recipe.plan, code.compile_nanos) = (plan, COMPILE_NANOS);
        Arc::new(Binary::load(code).unwrap())
    }

    /// Launches the kernel, which is fastest with the second plan. Gives the facts and plan of the code that ran.
    fn launch(&mut self, argument: u64, nanos: u64) -> (Vec<ArgFact>, Plan) {
        let facts = Facts { args: vec![ArgFact::Bits(argument)], ..Facts::default() };
        let binary = self.variants.choose(&facts, argument).map(|choice| choice.binary).unwrap_or_else(|| {
            let (binary, quick) = (self.compile(Plan::ONE_LANE), self.variants.quick_facts(&facts, &self.params));
            self.variants.add(Variant::new(quick, Effort::Quick, binary.clone(), Vec::new()));
            binary
        });
        let used = (self.variants.find(&facts).unwrap().facts.args.clone(), binary.compiled.recipe.plan);
        let wall_nanos = if used.1 == PLANS[1] { nanos / 2 } else { nanos };
        let timing = Timing { wall_nanos, busy_nanos: wall_nanos };
        self.variants
            .record(&Run { binary: &binary, facts: &facts, signature: argument, items: 1.0, timing }, &self.params);
        if let Some(request) = self.variants.wanted.take() {
            let binary = self.compile(request.rival.map_or(PLANS[0], |recipe| recipe.plan));
            self.variants.fulfil(request, binary, vec![Rival::Plan(PLANS[2]), Rival::Plan(PLANS[1])]);
        }
        used
    }

    fn repeat(&mut self, count: u64, nanos: u64, argument: impl Fn(u64) -> u64) -> (Vec<ArgFact>, Plan) {
        (0..count).fold(None, |_, launch| Some(self.launch(argument(launch), nanos))).unwrap()
    }
}

#[test]
fn a_few_short_launches_stay_on_the_quick_tier() {
    assert_eq!(Simulation::new().repeat(5, 1000, |_| 7), (vec![ArgFact::Unknown], Plan::ONE_LANE));
}

#[test]
fn steady_launches_get_their_argument_and_the_fastest_plan() {
    for (launches, nanos) in [(400, 1000), (30, 5_000_000)] {
        let mut simulation = Simulation::new();
        assert_eq!(simulation.repeat(launches, nanos, |_| 7), (vec![ArgFact::Bits(7)], PLANS[1]));
        assert_eq!(simulation.compilations, 4);
    }
}

#[test]
fn an_argument_that_settles_is_specialised_on() {
    let mut simulation = Simulation::new();
    assert_eq!(simulation.repeat(500, 100_000, |launch| launch % 5), (vec![ArgFact::Unknown], PLANS[1]));
    assert_eq!(simulation.repeat(2000, 100_000, |_| 9), (vec![ArgFact::Bits(9)], PLANS[1]));
}

#[test]
fn changing_arguments_cause_few_compilations() {
    const LAUNCHES: u64 = 20_000;
    const NANOS: u64 = 1_000_000;
    for period in [1, 10, 100, 1000] {
        let mut simulation = Simulation::new();
        let (_, plan) = simulation.repeat(LAUNCHES, NANOS, |launch| launch / period);
        assert_ne!(plan, Plan::ONE_LANE);
        let spent = u64::from(simulation.compilations) * COMPILE_NANOS;
        assert!(spent < LAUNCHES * NANOS / 50, "{} compilations with a period of {period}", simulation.compilations);
    }
}

#[test]
fn a_far_slower_rival_runs_once() {
    let mut race = Race::new(Simulation::new().compile(PLANS[1]));
    assert_eq!([race.record(0, false, 2_000_000), race.record(0, false, 2_000_000)], [None, None]);
    assert!(race.record(0, true, 20_000_000).is_some_and(|ratio| !Race::is_won(ratio)));
}
