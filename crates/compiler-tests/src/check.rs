//! Takes one test through each form of the compiler.
//!
//! A form is named by a path, such as `avx2/best/shape/8,2,1`: the instruction set, the tier, what is known about the
//! launch, and the plan. The shorter paths are the interpreter on the code as it is by then. Forms for a GPU
//! have paths such as `gpu/values/4,1,2`.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;
use weft_cpu::{Executable, Isa};
use weft_interp::Settings;
use weft_ir::launch::Facts;
use weft_ir::{Module, Space, UnaryOp, verify};
use weft_simd::{Plan, Target};

use crate::arguments::Arguments;
use crate::case::{Case, Launch};
use crate::isolate::FORM;
use crate::native::{self, Placement};
use crate::results::{Results, sorted_lines};
use crate::stages::{self, Knowledge};
use crate::threads::{self, Form};

#[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct Selection {
    /// Only forms whose path starts so, such as `avx2`, `*/best` or `avx2/best/shape/8,2,1`
    #[arg(long, default_value = "")]
    pub only: String,
    /// Every plan with every tier and all knowledge, in place of each plan once
    #[arg(long)]
    pub all: bool,
    /// Leave out the plans that would take a kernel's machine code, in all, past so many vector instructions
    #[arg(long)]
    pub budget: Option<usize>,
    /// Run on an OpenCL device instead: the first one, or the first whose type CL_DEVICE_TYPE names
    #[arg(long)]
    pub device: bool,
    /// Print the IR after each stage
    #[arg(long)]
    pub print: bool,
    /// Print the IR after each pass of the optimiser, and interpret it, to find the pass at fault
    #[arg(long)]
    pub passes: bool,
}

impl Selection {
    /// Whether to go on to the form at `path`. Announces it if so.
    fn enter(&self, path: &str) -> bool {
        let wanted =
            path.split('/').zip(self.only.split_terminator('/')).all(|(part, wanted)| part == wanted || wanted == "*");
        if wanted {
            println!("{FORM}{path}");
        }
        wanted
    }

    fn show(&self, module: impl FnOnce() -> String) {
        if self.print {
            println!("{}", module());
        }
    }
}

const TIERS: [(&str, weft_opt::Effort, weft_cpu::Effort); 2] = [
    ("quick", weft_opt::Effort::Quick, weft_cpu::Effort::Quick),
    ("best", weft_opt::Effort::Best, weft_cpu::Effort::Best),
];

/// Plans of every kind, whether or not they would be chosen.
fn forced_plans(target: &Target) -> [Plan; 10] {
    let lanes = (target.register_bits / 32) as u16;
    [
        Plan::ONE_LANE,
        Plan::new(1, 1, 1),
        Plan { speculate: false, ..Plan::new(lanes, 1, 1) },
        Plan::new(lanes, 1, 1),
        Plan::new(4 * lanes, 1, 1),
        Plan::new(2 * lanes, 2, 1),
        Plan::new(lanes, 1, 4),
        Plan::new(lanes, 2, 2),
        Plan { interchange: true, ..Plan::new(lanes, 2, 1) },
        Plan { dim: 1, ..Plan::new(lanes / 2, 1, 2) },
    ]
}

fn plan_name(plan: Plan, fast_gather: bool) -> String {
    let dim = if plan.dim == 0 { String::new() } else { format!(",dim{}", plan.dim) };
    let dim = dim + if plan.interchange { ",interchange" } else { "" };
    let (masked, gather) = (if plan.speculate { "" } else { ",masked" }, if fast_gather { ",gather" } else { "" });
    format!("{},{},{}{dim}{masked}{gather}", plan.lanes, plan.columns, plan.rows)
}

fn settings(isa: Isa, target: &Target) -> Settings {
    fn estimates<const LEVEL: usize>() -> [fn(f32) -> f32; 2] {
        fn estimate(level: usize, op: UnaryOp, x: f32) -> f32 {
            Isa::iter().nth(level).expect("the level exists").estimate(op, x)
        }
        [|x| estimate(LEVEL, UnaryOp::RecipEstimate, x), |x| estimate(LEVEL, UnaryOp::RsqrtEstimate, x)]
    }
    let levels = [estimates::<0>(), estimates::<1>(), estimates::<2>(), estimates::<3>()];
    let [recip_estimate, rsqrt_estimate] = levels[isa as usize];
    Settings { machine: target.machine, recip_estimate, rsqrt_estimate, ..Settings::default() }
}

pub fn check(source: &str, selection: &Selection) -> Result<()> {
    println!("{FORM}source");
    let case = Case::parse(source)?;
    let module = stages::translate(&case.source, &case.options)?;
    selection.show(|| module.to_string());
    let arguments = Arguments::given(&case, &module.kernels[0])?;
    let expected = arguments.expected(&case)?;
    for launch in &case.launches {
        for isa in Isa::available().filter(|isa| selection.enter(&isa.to_string())) {
            let target = weft_cpu::kernel_target(&module, isa);
            let settings = settings(isa, &target);
            let settled = stages::with_fast_math_settled(&module, &target.machine);
            let reference = stages::interpret(&settled, &launch.range, &arguments, &settings)?;
            let run = Run { case: &case, launch, arguments: &arguments, selection, isa, target, settings, reference };
            run.check_reference(&settled, &expected)
                .and_then(|()| run.check_forms(&module))
                .with_context(|| format!("with {}", launch.text))?;
        }
        if selection.enter("gpu") {
            check_threads(&case, &module, launch, &arguments, selection)
                .with_context(|| format!("with {}", launch.text))?;
        }
    }
    Ok(())
}

fn check_threads(
    case: &Case,
    module: &Module,
    launch: &Launch,
    arguments: &Arguments,
    selection: &Selection,
) -> Result<()> {
    let (range, required) = (&launch.range, module.kernels[0].attributes.required_sub_group_size);
    let fits = (0..3).all(|dim| range.local[dim] <= weft_simt::MOST_THREADS[dim].into());
    if !fits
        || range.local.iter().product::<u64>() > weft_simt::MOST_THREADS[0].into()
        || required.is_some_and(|size| size != weft_simt::WARP)
    {
        return Ok(());
    }
    let settings = Settings { machine: weft_simt::MACHINE, ..Settings::default() };
    let reference =
        stages::interpret(&stages::with_fast_math_settled(module, &settings.machine), range, arguments, &settings)?;
    for (index, plan) in threads::forced_plans().iter().enumerate() {
        let turn = case.source.len() + index;
        // Most plans need to know the size of a group.
        let due = if plan.tuned {
            [Knowledge::Shape, Knowledge::Values][turn % 2]
        } else {
            [Knowledge::Nothing, Knowledge::Shape][turn % 2]
        };
        for knowledge in Knowledge::iter().filter(|&knowledge| selection.all || knowledge == due) {
            if !selection.enter(&format!("gpu/{knowledge}/{}", threads::plan_name(plan))) {
                continue;
            }
            let traits = threads::traits(knowledge.facts(module, launch, arguments), range, arguments);
            let Some(form) = Form::new(module, &traits, plan)? else { continue };
            selection.show(|| form.lowered.module.to_string());
            let results = form.interpret(range, arguments, &Settings { contrary: turn % 4 < 2, ..settings })?;
            if !case.open {
                results.agree(&reference, arguments, 0.0)?;
            }
            if index < 2 || selection.all {
                form.assemble()?;
            }
        }
    }
    Ok(())
}

/// One launch on one instruction set.
struct Run<'a> {
    case: &'a Case,
    launch: &'a Launch,
    arguments: &'a Arguments,
    selection: &'a Selection,
    isa: Isa,
    target: Target,
    settings: Settings,
    /// What the interpreter makes of the code before any pass.
    reference: Results,
}

impl Run<'_> {
    fn check_reference(&self, module: &Module, expected: &[(usize, Vec<u8>)]) -> Result<()> {
        self.reference.meet(self.arguments, expected, self.case.tolerance)?;
        let printed = sorted_lines(&self.reference.printed);
        ensure!(printed == sorted_lines(self.case.printed.join("\n").as_bytes()), "the kernel printed {printed:?}");
        self.interpret(module, &Settings { contrary: true, ..self.settings })
            .context("the results depend on the order of work-items, or on an undefined value")
    }

    fn check_forms(&self, module: &Module) -> Result<()> {
        let variants = TIERS.into_iter().flat_map(|tier| Knowledge::iter().map(move |knowledge| (tier, knowledge)));
        let count = variants.clone().count();
        // Each test starts the rotations elsewhere, so that between them all combinations come up.
        let (start, mut spent) = (self.case.source.len() + self.isa as usize, 0);
        let variants = variants.enumerate().cycle().skip(start / count % count).take(count);
        for (number, ((tier, effort, code_effort), knowledge)) in variants {
            let path = format!("{}/{tier}/{knowledge}", self.isa);
            if !self.selection.enter(&path) {
                continue;
            }
            let facts = knowledge.facts(module, self.launch, self.arguments);
            let optimised = self.optimise(module.clone(), &facts, effort)?;
            let size: usize = optimised.functions.values().map(|function| function.reachable_insts().count()).sum();
            let turn = number + start;
            let chosen = weft_simd::plans(&optimised, &facts, &self.target).into_iter().take(1);
            for (index, plan) in forced_plans(&self.target).into_iter().chain(chosen).enumerate() {
                for fast_gather in [false, true] {
                    let (round, place) = ((turn + index) / count, (turn + index) % count);
                    let due = self.selection.all || (place == 0 && fast_gather == round.is_multiple_of(2));
                    let form = format!("{path}/{}", plan_name(plan, fast_gather));
                    let registers = (u32::from(plan.lanes) * 32).div_ceil(self.target.register_bits) as usize;
                    let cost = size * registers * usize::from(plan.columns * plan.rows);
                    // However large a kernel is, it gets one narrow plan.
                    let fits = self.selection.budget.is_none_or(|most| spent + cost <= most.max(size));
                    if (due && fits || self.case.always.contains(&form)) && self.selection.enter(&form) {
                        spent += cost;
                        let target = Target { fast_gather, fast_scatter: fast_gather, ..self.target };
                        self.run_native(&optimised, &facts, &target, plan, code_effort)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn optimise(&self, mut module: Module, facts: &Facts, effort: weft_opt::Effort) -> Result<Module> {
        weft_opt::specialise(&mut module, facts, &self.target.machine);
        let mut first_fault = Ok(());
        weft_opt::optimise_watched(&mut module, facts, effort, &mut |pass, module, function| {
            if self.selection.passes && first_fault.is_ok() {
                println!("; after {pass}\n{}", module.functions[function]);
                first_fault = self.interpret(module, &self.settings).with_context(|| format!("after the pass {pass}"));
            }
        });
        first_fault?;
        self.selection.show(|| module.to_string());
        self.interpret(&module, &self.settings)?;
        Ok(module)
    }

    fn interpret(&self, module: &Module, settings: &Settings) -> Result<()> {
        verify::module(module)?;
        self.compare(&stages::interpret(module, &self.launch.range, self.arguments, settings)?)
    }

    fn run_native(
        &self,
        module: &Module,
        facts: &Facts,
        target: &Target,
        plan: Plan,
        effort: weft_cpu::Effort,
    ) -> Result<()> {
        self.selection.show(|| weft_simd::lower(module.clone(), facts, target, plan).module.to_string());
        let executable = Executable::new(module.clone(), facts, self.isa, target, plan, effort)
            .map_err(|failure| anyhow!(failure))?;
        // Program-scope variables would carry one run's results into the next.
        let runs = if module.globals.values().any(|global| global.space == Space::Global) { 1 } else { 2 };
        for placement in [Placement::End, Placement::Start].into_iter().take(runs) {
            self.compare(&native::run(&executable, &self.launch.range, self.arguments, placement)?)?;
        }
        Ok(())
    }

    fn compare(&self, results: &Results) -> Result<()> {
        if self.case.open { Ok(()) } else { results.agree(&self.reference, self.arguments, 0.0) }
    }
}
