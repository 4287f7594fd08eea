//! A kernel on the card: gets the code for each launch, and starts it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex, Once, OnceLock, Weak};

use weft_ir::image::Descriptor;

use weft_ir::{KernelParam, ParamKind, Space};
use weft_jit::{background, facts};
use weft_runtime::accelerator::Outcome;
use weft_runtime::cache;
use weft_runtime::device::{DeviceKernel, KernelInfo, Launch};
use weft_runtime::error::log;
use weft_runtime::process::lock;
use weft_simt::{MOST_THREADS, Plan, Traits, WARP};

use crate::code::Code;
use crate::compile::{Compiled, Subject, general_ptx};
use crate::device::Program;
use crate::printing;
use crate::stream::Stream;
use crate::tuning::{Choice, Forms, Lap, Occasion};

/// The instructions that a large card runs in a nanosecond, if they wait for memory as much as most.
const INSTRUCTIONS_PER_NANO: f64 = 8000.0;
/// A launch with fewer work-items takes as long as one with so many.
const ITEMS_AT_ONCE: f64 = 32_000.0;

/// The only plan to use, where it suits a kernel. docs/settings.md describes the variable.
static FORCED: LazyLock<Option<Plan>> = LazyLock::new(|| {
    let text = std::env::var("WEFTCL_GPU_PLAN").ok()?;
    let (numbers, apart) = text.strip_suffix(",apart").map_or((&*text, false), |numbers| (numbers, true));
    let number = |word: &str| word.parse().ok().filter(|&number: &u32| number.is_power_of_two() && number <= 16);
    let [x, y, groups] = numbers.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(Plan { items: [x, y], apart, threads: Some([WARP, 2]), groups, table_bytes: 64, tuned: true, ..Plan::PLAIN })
});

type Saved = Vec<(Traits, Compiled, bool)>;

pub struct Kernel {
    this: Weak<Self>,
    program: Arc<Program>,
    name: Arc<str>,
    subject: Subject,
    forms: Mutex<Forms>,
    /// Held while a plain form is made, so that it is made once.
    making: Mutex<()>,
    first_launch: Once,
    cache_key: OnceLock<Option<blake3::Hash>>,
}

impl Kernel {
    pub fn new(program: Arc<Program>, subject: Subject) -> Arc<Self> {
        let (forms, making, cache_key) = Default::default();
        let name = subject.name().into();
        let first_launch = Once::new();
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            program,
            name,
            subject,
            forms,
            making,
            first_launch,
            cache_key,
        })
    }

    fn params(&self) -> &[KernelParam] {
        &self.subject.source.module.kernels[0].params
    }

    /// # Safety
    /// By-value arguments and image descriptors can be read.
    unsafe fn observe(&self, launch: &Launch) -> Traits {
        let Subject { source, usage, .. } = &self.subject;
        // SAFETY: the caller vouches for them.
        let mut facts = unsafe { facts::observe(launch, self.params(), source.reaches_only_arguments) };
        facts.local_size = facts.local_size.filter(|_| usage.group_ids || usage.needs_groups());
        let aligned = self.params().iter().zip(launch.args).all(|(param, arg)| match param.kind {
            ParamKind::Pointer(Space::Global | Space::Constant) => arg.word.is_multiple_of(16),
            // SAFETY: likewise.
            ParamKind::Image(..) => unsafe { (*(arg.word as *const Descriptor)).pixels.is_multiple_of(16) },
            _ => true,
        });
        Traits { facts, aligned, whole: launch.range.global.map(|size| size.trailing_zeros().min(13) as u8) }
    }

    fn code(&self, compiled: Compiled) -> Arc<Code> {
        Code::new(compiled, &self.name, &self.program.gpu)
    }

    /// Makes sure that some form covers a launch, and gives its code.
    fn cover(&self, launch: &Traits) -> Outcome<Arc<Code>> {
        let _alone = lock(&self.making);
        self.cache_key.get_or_init(|| self.restore());
        let mut forms = lock(&self.forms);
        if let Some(code) = forms.find(launch) {
            return Ok(code.clone());
        }
        let traits = forms.plain_traits(launch, self.params());
        drop(forms);
        let forced = FORCED.iter().flat_map(|&plan| [plan, Plan { groups: 1, ..plan }]);
        match forced.into_iter().find_map(|plan| weft_jit::compiling(|| self.subject.compile(launch, plan)).ok()) {
            Some(compiled) => {
                let code = self.code(compiled);
                lock(&self.forms).add(launch.clone(), code.clone(), true);
                Ok(code)
            }
            None => self.add_plain(traits),
        }
    }

    fn add_plain(&self, traits: Traits) -> Outcome<Arc<Code>> {
        let code = self.code(weft_jit::compiling(|| self.subject.compile(&traits, Plan::PLAIN))?);
        lock(&self.forms).add(traits, code.clone(), false);
        self.save_soon();
        Ok(code)
    }

    /// Takes in the forms that the disk cache has, and gives their key.
    fn restore(&self) -> Option<blake3::Hash> {
        let Subject { source, offsets, capability, .. } = &self.subject;
        let machine = postcard::to_stdvec(&(&self.program.gpu.info.name, capability, offsets)).ok();
        let machine = machine.filter(|_| !weft_jit::shows_code() && FORCED.is_none())?;
        let key = blake3::Hasher::new().update(&machine).update(&source.module.to_bytes()).finalize();
        let saved = cache::get(key.as_bytes()).and_then(|bytes| postcard::from_bytes::<Saved>(&bytes).ok());
        for (traits, compiled, has_won) in saved.into_iter().flatten() {
            lock(&self.forms).add(traits, self.code(compiled), has_won);
        }
        Some(key)
    }

    fn save_soon(&self) {
        let Some(&Some(key)) = self.cache_key.get() else { return };
        let forms = lock(&self.forms);
        let saved: Saved =
            forms.lasting().map(|(traits, code, won)| (traits.clone(), code.compiled.clone(), won)).collect();
        background::submit(move || {
            postcard::to_stdvec(&saved).iter().for_each(|bytes| cache::put(key.as_bytes(), bytes))
        });
    }

    /// Runs `job` beside the application, unless the kernel is gone by then.
    fn later(&self, job: impl FnOnce(&Self) + Send + 'static) {
        let this = self.this.clone();
        background::submit_many(move || this.upgrade().map_or((), |kernel| job(&kernel)));
    }

    /// Has rivals compiled for launches like this one, which `code` runs.
    fn tune(&self, round: usize, traits: Traits, launch: &Launch, code: &Code) {
        let (range, local_bytes) = (launch.range, code.compiled.interface.block_bytes(|index| launch.args[index].word));
        let sizes: Vec<_> = launch.args.iter().map(|arg| arg.object.size()).collect();
        self.later(move |kernel| {
            let plans = kernel.guarded(|| {
                let module = weft_jit::compiling(|| kernel.subject.optimise(&traits.facts, &Plan::PLAIN));
                Ok(weft_simt::plans(&module, &traits, &range, local_bytes, &sizes))
            });
            let plans = plans.unwrap_or_default();
            lock(&kernel.forms).deliver(round, None, plans.len());
            for (plan, traits) in plans.into_iter().zip(std::iter::repeat(traits)) {
                kernel.later(move |kernel| {
                    let code = kernel.guarded(|| {
                        let code = kernel.code(weft_jit::compiling(|| kernel.subject.compile(&traits, plan))?);
                        code.load(kernel.program.gpu.context()?).map(|_| code)
                    });
                    lock(&kernel.forms).deliver(round, code, 0);
                });
            }
        });
    }

    /// Tuning only makes things faster, so a failure is just logged.
    fn guarded<T>(&self, work: impl FnOnce() -> Outcome<T>) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the compiler panicked".into()));
        let is_news = |failure: &String| *failure != weft_simt::Error::Unsuited.to_string();
        let report = |failure: &String| log(format_args!("`{}` loses one of its faster forms: {failure}", self.name));
        result.inspect_err(|failure| Some(failure).filter(|it| is_news(it)).into_iter().for_each(report)).ok()
    }

    fn choose(&self, launch: &Launch, traits: &Traits) -> Outcome<Choice> {
        let items = facts::items(&launch.range);
        let occasion = Occasion { traits, signature: facts::signature(launch, &traits.facts), items };
        let guess = |code: &Code| {
            let survey = &code.compiled.survey;
            survey.work.max(survey.most_work(launch, self.params())) * items.max(ITEMS_AT_ONCE) / INSTRUCTIONS_PER_NANO
        };
        let choose = || lock(&self.forms).choose(&occasion, |code| code.has_room(launch), guess);
        if let Some(choice) = choose().or_else(|| self.cover(traits).ok().and_then(|_| choose())) {
            return Ok(choice);
        }
        // What covers it has no room for its local memory, or else the compiler fails again.
        let plain = lock(&self.forms).plain_traits(traits, self.params());
        self.add_plain(plain).map(|_| choose().expect("a plain form covers it now"))
    }
}

impl DeviceKernel for Kernel {
    fn info(&self) -> KernelInfo {
        KernelInfo {
            local_memory: self.subject.source.local_memory,
            private_memory: self.subject.source.private_memory,
            max_group_size: MOST_THREADS[0].into(),
            preferred_group_multiple: WARP.into(),
            sub_group_size: WARP,
        }
    }

    fn choose_local_size(&self, _dims: u32, global: [u64; 3]) -> [u64; 3] {
        facts::fitting_group(global, 256, MOST_THREADS.map(u64::from))
    }

    fn is_short(&self, launch: &Launch) -> bool {
        // SAFETY: the runtime passes the arguments that it would run with.
        let traits = unsafe { self.observe(launch) };
        lock(&self.forms).find(&traits).is_some_and(|code| code.is_loaded() && !code.compiled.prints())
    }

    /// The driver's compiler sets itself up as it first runs, and `exit` would take that apart under another thread.
    fn expect(&self, launch: &Launch) {
        self.first_launch.call_once_force(|_| self.prepare(launch));
    }

    fn prepare(&self, launch: &Launch) {
        // SAFETY: the runtime passes the arguments that it will run with.
        let traits = unsafe { self.observe(launch) };
        // The launch itself reports a failure.
        let _ = self.cover(&traits).and_then(|code| code.load(self.program.gpu.context()?));
    }

    unsafe fn run(&self, launch: &Launch) -> Outcome {
        let stream = Stream::of(launch.stream.expect("a GPU's queues have streams"));
        // SAFETY: the caller keeps the arguments alive.
        let traits = unsafe { self.observe(launch) };
        let Choice { code, timer, tune, news } = self.choose(launch, &traits)?;
        let variables = self.program.variables(&code.compiled.interface)?;
        code.load(stream.context())?;
        let start = |printed| {
            let before = timer.map(|_| stream.record(true)).transpose()?;
            // SAFETY: the code covers the launch's traits.
            unsafe { code.launch(stream, launch, variables, printed) }?;
            if let Some((timer, before)) = timer.zip(before) {
                let lap = Lap { marks: [before, stream.record(true)?], items: facts::items(&launch.range) };
                lock(&self.forms).time(timer, lap);
            }
            Ok(())
        };
        let result = if code.compiled.prints() { printing::with_buffer(stream, start) } else { start(0) };
        if let Some((round, common)) = tune {
            self.tune(round, common, launch, &code);
        } else if news {
            self.save_soon();
        }
        result
    }

    fn items_together(&self, launch: &Launch) -> Option<u64> {
        // SAFETY: the runtime passes the arguments that it has run with.
        let traits = self.subject.usage.needs_groups().then(|| unsafe { self.observe(launch) })?;
        let grid = lock(&self.forms).find(&traits)?.compiled.interface.grids(&launch.range).next()?;
        Some(grid.threads.iter().product::<u32>().into())
    }

    fn assembly(&self) -> Outcome<String> {
        general_ptx([&self.subject].into_iter(), self.subject.capability)
    }
}
