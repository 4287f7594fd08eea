//! Takes one test through each form of the compiler.
//!
//! A form is named by a path, such as `avx2/best/shape/8,2,1`: the instruction set, the tier, what is known about the
//! launch, and the plan. The shorter paths are the interpreter on the code as it is by then.

use anyhow::{Context, Result, anyhow, bail, ensure};
use strum::IntoEnumIterator;
use weft_cpu::{Executable, Isa};
use weft_interp::Settings;
use weft_ir::launch::Facts;
use weft_ir::{Flags, Module, Space, UnaryOp, verify};
use weft_simd::{Plan, Target};

use crate::arguments::{Arguments, Object};
use crate::case::{Case, Launch};
use crate::native::{self, Placement};
use crate::stages::{self, Knowledge, Results};

/// Starts each line of standard output that names the form about to run, so that a crash can be placed.
pub const FORM: &str = "form: ";

#[derive(Clone, Default, clap::Args)]
pub struct Selection {
    /// Only forms whose path starts so, such as `avx2`, `*/best` or `avx2/best/shape/8,2,1`
    #[arg(long, default_value = "")]
    pub only: String,
    /// Every plan with every tier and all knowledge, in place of each plan once
    #[arg(long)]
    pub all: bool,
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
    let [recip_estimate, rsqrt_estimate] = [estimates::<0>(), estimates::<1>(), estimates::<2>()][isa as usize];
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
            let settled = with_fast_math_settled(&module, &target);
            let reference = stages::interpret(&settled, &launch.range, &arguments, &settings)?;
            let run = Run { case: &case, launch, arguments: &arguments, selection, isa, target, settings, reference };
            run.check_reference(&settled, &expected)
                .and_then(|()| run.check_forms(&module))
                .with_context(|| format!("with {}", launch.text))?;
        }
    }
    Ok(())
}

/// Specialisation takes the liberties that fast math allows, once and in the same way for all forms.
fn with_fast_math_settled(module: &Module, target: &Target) -> Module {
    let mut settled = module.clone();
    let mut insts = module.functions.values().flat_map(|function| function.values.values());
    if insts.any(|inst| inst.flags.contains(Flags::FAST_MATH)) {
        weft_opt::specialise(&mut settled, &Facts::default(), &target.machine);
    }
    settled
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

fn sorted_lines(text: &[u8]) -> Vec<String> {
    let mut lines: Vec<String> = String::from_utf8_lossy(text).lines().map(Into::into).collect();
    lines.sort();
    lines
}

fn compare(object: &Object, got: &[u8], wanted: &[u8], tolerance: f64) -> Result<()> {
    let Object { name, scalar, .. } = object;
    let pairs = scalar.decode(got).zip(scalar.decode(wanted)).enumerate();
    let wrong: Vec<_> = pairs.filter(|&(_, (got, wanted))| !scalar.agree(got, wanted, tolerance)).collect();
    let first = wrong.iter().take(6).map(|&(index, (got, wanted))| {
        format!("\n  {name}[{index}] is {}, not {}", scalar.show(got), scalar.show(wanted))
    });
    ensure!(wrong.is_empty(), "{} wrong values{}", wrong.len(), first.collect::<String>());
    Ok(())
}

impl Run<'_> {
    fn check_reference(&self, module: &Module, expected: &[(usize, Vec<u8>)]) -> Result<()> {
        for (index, wanted) in expected {
            compare(&self.arguments.objects[*index], &self.reference.objects[*index], wanted, self.case.tolerance)?;
        }
        let printed = sorted_lines(&self.reference.printed);
        ensure!(printed == sorted_lines(self.case.printed.join("\n").as_bytes()), "the kernel printed {printed:?}");
        self.interpret(module, &Settings { contrary: true, ..self.settings })
            .context("the results depend on the order of work-items, or on an undefined value")
    }

    fn check_forms(&self, module: &Module) -> Result<()> {
        let variants = TIERS.into_iter().flat_map(|tier| Knowledge::iter().map(move |knowledge| (tier, knowledge)));
        let count = variants.clone().count();
        for (number, ((tier, effort, code_effort), knowledge)) in variants.enumerate() {
            let path = format!("{}/{tier}/{knowledge}", self.isa);
            if !self.selection.enter(&path) {
                continue;
            }
            let facts = knowledge.facts(module, self.launch, self.arguments);
            let optimised = self.optimise(module.clone(), &facts, effort)?;
            // Each test starts the rotation elsewhere, so that between them all combinations come up.
            let turn = number + self.case.source.len() + self.isa as usize;
            let chosen = weft_simd::plans(&optimised, &facts, &self.target).into_iter().take(1);
            for (index, plan) in forced_plans(&self.target).into_iter().chain(chosen).enumerate() {
                for fast_gather in [false, true] {
                    let (round, place) = ((turn + index) / count, (turn + index) % count);
                    let due = self.selection.all || (place == 0 && fast_gather == round.is_multiple_of(2));
                    let form = format!("{path}/{}", plan_name(plan, fast_gather));
                    if (due || self.case.always.contains(&form)) && self.selection.enter(&form) {
                        self.run_native(&optimised, &facts, &Target { fast_gather, ..self.target }, plan, code_effort)?;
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
        if self.case.open {
            return Ok(());
        }
        for ((object, got), wanted) in self.arguments.objects.iter().zip(&results.objects).zip(&self.reference.objects)
        {
            compare(object, got, wanted, 0.0)?;
        }
        let (printed, wanted) = (sorted_lines(&results.printed), sorted_lines(&self.reference.printed));
        if printed != wanted {
            bail!("the kernel printed {printed:?}, not {wanted:?}");
        }
        Ok(())
    }
}
