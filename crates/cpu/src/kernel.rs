//! A kernel on the device: gets the code for each launch, and runs it.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use rustc_hash::FxHashMap;
use weft_ir::launch::Facts;
use weft_ir::{KernelAttributes, KernelParam};
use weft_llvm::Effort;
use weft_runtime::device::{DeviceKernel, Extent, Failure, KernelInfo, Launch};
use weft_runtime::error::log;
use weft_runtime::process::lock;

use crate::compile::{Binary, Optimised, Recipe};
use crate::device::{MAX_GROUP_SIZE, Program};
use crate::device_queue::{EventId, Family};
use crate::disk_cache::{Entry, Saved};
use crate::execute::{Arguments, Execution, Improve};
use crate::services::Services;
use crate::settings::SETTINGS;
use crate::source::Source;
use crate::variants::{Choice, News, Request, Rival, Run, Variant, Variants};
use weft_jit::facts::items;
use weft_jit::in_known_state;
use weft_jit::{background, facts};

/// A launch that takes less than this may run inside its enqueue.
const SHORT_NANOS: f64 = 30_000.0;
/// With fewer work-items than this for each thread, most lanes would be empty.
const FEW_ITEMS: f64 = 8.0;

pub struct Kernel {
    this: Weak<Self>,
    program: Arc<Program>,
    index: usize,
    source: OnceLock<Result<Source, Failure>>,
    cache_entry: OnceLock<Option<Entry>>,
    variants: Mutex<Variants>,
    /// Announces the end of [`Variants::compiling`].
    compiled: Condvar,
    /// The hidden kernels that its launches have enqueued, by their index in the program.
    blocks: Mutex<FxHashMap<usize, Arc<Self>>>,
}

impl Kernel {
    pub fn new(program: Arc<Program>, index: usize) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            program,
            index,
            source: OnceLock::new(),
            cache_entry: OnceLock::new(),
            variants: Mutex::default(),
            compiled: Condvar::new(),
            blocks: Mutex::default(),
        })
    }

    fn source(&self) -> Result<&Source, Failure> {
        self.source
            .get_or_init(|| in_known_state(|| Source::new(&self.program, self.index)))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn attributes(&self) -> &KernelAttributes {
        &self.program.module.kernels[self.index].attributes
    }

    /// The program's hidden kernel with this name.
    pub fn block(&self, name: &CStr) -> Option<Arc<Self>> {
        let index = self.program.module.kernels.iter().position(|kernel| kernel.name.as_bytes() == name.to_bytes())?;
        Some(lock(&self.blocks).entry(index).or_insert_with(|| Self::new(self.program.clone(), index)).clone())
    }

    pub fn params(&self) -> &[KernelParam] {
        &self.program.module.kernels[self.index].params
    }

    /// # Safety
    /// As for [`facts::observe`].
    unsafe fn observe(&self, launch: &Launch, source: &Source) -> Facts {
        // SAFETY: the caller vouches for the arguments.
        let facts = unsafe { facts::observe(launch, source.params(), source.reaches_only_arguments) };
        let few_items = items(&launch.range) < FEW_ITEMS * self.program.threads.count() as f64;
        let likely_size = launch.range.global.map(|size| u32::try_from(size).unwrap_or(u32::MAX));
        Facts { exceeds_caches: exceeds_caches(launch, self.program.cache_bytes), few_items, likely_size, ..facts }
    }

    fn optimise<'f>(&self, source: &Source, facts: &'f Facts, tier: Effort) -> Optimised<'f> {
        Optimised::new(source.module.clone(), facts, self.program.isa, tier)
    }

    /// Runs `launch` as a command of `family`, without what it enqueues.
    ///
    /// # Safety
    /// As for [`DeviceKernel::run`].
    pub unsafe fn run_as(&self, launch: &Launch, family: &Family, command: EventId) -> Result<(), Failure> {
        let source = self.source()?;
        // SAFETY: the caller keeps the arguments alive, and the checker the one that it adds.
        unsafe {
            let execute = |launch: &Launch| self.execute(source, launch, Services::new(family, command));
            source.checker.as_ref().map_or_else(|| execute(launch), |checker| checker.run(launch, execute))
        }
    }

    /// # Safety
    /// As for [`DeviceKernel::run`], with an argument for each of the source's parameters.
    unsafe fn execute(&self, source: &Source, launch: &Launch, services: Services) -> Result<(), Failure> {
        // SAFETY: the caller keeps the arguments alive.
        let observed = &unsafe { self.observe(launch, source) };
        let signature = facts::signature(launch, observed);
        let choice = lock(&self.variants).choose(observed, signature);
        let Choice { binary, tier, nanos_per_item } =
            choice.map_or_else(|| self.first_code(source, launch, observed), Ok)?;
        let improvement =
            Improvement { kernel: self, source, observed, price_nanos: binary.compiled.survey.price_nanos() };
        let execution = Execution {
            threads: &self.program.threads,
            range: &launch.range,
            arguments: Arguments::new(source.params(), launch.args.iter().map(|arg| arg.word)),
            variables: &source.variables,
            services: &services,
            binary: &binary,
            nanos_per_item,
            improve: (tier == Effort::Quick && SETTINGS.tier.is_none()).then_some(&improvement),
        };
        // SAFETY: every variant that is chosen for this launch covers its facts.
        let timing = unsafe { execution.run() };
        services.finish();
        if let Some(timing) = timing? {
            let run = Run { binary: &binary, facts: observed, signature, items: items(&launch.range), timing };
            let news = lock(&self.variants).record(&run, source.params());
            match news {
                News::None => {}
                News::Wanted => self.compile_in_background(),
                News::RaceEnded => self.save_soon(0),
            }
        }
        Ok(())
    }

    /// Makes the code for a launch that no variant covers.
    fn first_code(&self, source: &Source, launch: &Launch, observed: &Facts) -> Result<Choice, Failure> {
        self.cache_entry.get_or_init(|| self.restore(source));
        let ready = || {
            let variants = lock(&self.variants);
            let variant = variants.find(observed)?;
            Some(Choice { binary: variant.binary.clone(), tier: variant.tier, nanos_per_item: None })
        };
        if let Some(choice) = ready() {
            return Ok(choice);
        }
        let facts = lock(&self.variants).quick_facts(observed, source.params());
        let optimised = background::compiling(|| self.optimise(source, &facts, Effort::Quick));
        let (survey, threads) = (optimised.survey, self.program.threads.count());
        let likely_nanos = survey.likely_quick_nanos(launch, source.params(), threads);
        let is_long = likely_nanos > survey.price_nanos() as f64;
        if SETTINGS.tier.map_or(is_long, |tier| tier == Effort::Best)
            && let Some(binary) = self.best_now(source, observed, survey.price_nanos())
        {
            return Ok(Choice { binary, tier: Effort::Best, nanos_per_item: None });
        }

        let plan = optimised.quick_plan(items(&launch.range));
        let binary = Arc::new(background::compiling(|| optimised.generate(plan.into(), Effort::Quick))?);
        lock(&self.variants).add(Variant::new(facts, Effort::Quick, binary.clone(), Vec::new()));
        self.save_soon(binary.compiled.compile_nanos);
        Ok(Choice { binary, tier: Effort::Quick, nanos_per_item: None })
    }

    /// The best code for a launch, compiled on this thread unless another is at it already.
    fn best_now(&self, source: &Source, observed: &Facts, price_nanos: u64) -> Option<Arc<Binary>> {
        loop {
            let variants = self.compiled.wait_while(lock(&self.variants), |variants| variants.compiling);
            let mut variants = variants.unwrap_or_else(PoisonError::into_inner);
            match variants.find(observed) {
                Some(variant) if variant.tier == Effort::Best => return Some(variant.binary.clone()),
                _ if variants.given_up => return None,
                _ => {}
            }
            variants.wanted =
                Some(Request { facts: variants.best_facts(observed, source.params(), price_nanos), rival: None });
            drop(variants);
            self.compile_wanted(source);
        }
    }

    /// Fulfils [`Variants::wanted`], unless another thread is compiling.
    fn compile_wanted(&self, source: &Source) {
        let nanos = background::compiling(|| {
            let request = take_request(lock(&self.variants))?;
            let compile = || {
                // What suits a few work-items suits any that run one at a time.
                let few_items = request.facts.few_items || request.rival.is_some_and(|rival| rival.plan.lanes == 1);
                let facts = Facts { few_items, ..request.facts.clone() };
                let optimised = self.optimise(source, &facts, Effort::Best);
                let plans = request.rival.map_or_else(|| optimised.plans(), |rival| vec![rival.plan]);
                let first = Recipe { plan: plans[0], streaming: request.facts.exceeds_caches };
                let binary = optimised.generate(request.rival.unwrap_or(first), Effort::Best)?;
                let no_streaming = binary.compiled.recipe.streaming.then_some(Rival::NoStreaming);
                let others = plans[1..].iter().rev().copied().map(Rival::Plan);
                Ok::<_, Failure>((binary, no_streaming.into_iter().chain(others).collect()))
            };
            let result =
                catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|_| Err("the compiler panicked".into()));
            let name = &source.module.kernels[0].name;
            let report = |failure: &Failure| log(format_args!("`{name}` gets no faster code: {failure}"));
            let result = result.inspect_err(report).ok();
            let mut variants = lock(&self.variants);
            variants.compiling = false;
            variants.given_up |= result.is_none();
            self.compiled.notify_all();
            let (binary, rivals) = result?;
            let nanos = request.rival.is_none().then_some(binary.compiled.compile_nanos);
            variants.fulfil(request, Arc::new(binary), rivals);
            nanos
        });
        nanos.into_iter().for_each(|nanos| self.save_soon(nanos));
    }

    /// Takes in the variants that the disk cache has, and gives their entry.
    fn restore(&self, source: &Source) -> Option<Entry> {
        let entry = Entry::new(&source.module, self.program.isa)?;
        for variant in entry.read() {
            weft_jit::dump("times", || {
                format!("; `{}`, {:?}, from the disk cache", source.module.kernels[0].name, variant.tier)
            });
            lock(&self.variants).add(variant);
        }
        Some(entry)
    }

    fn save_soon(&self, compile_nanos: u64) {
        if let Some(Some(entry)) = self.cache_entry.get() {
            let saved = lock(&self.variants).iter().map(Saved::new).collect();
            entry.write(saved, compile_nanos);
        }
    }

    fn compile_in_background(&self) {
        let this = self.this.clone();
        background::submit(move || {
            if let Some(kernel) = this.upgrade()
                && let Ok(source) = kernel.source()
            {
                kernel.compile_wanted(source);
            }
        });
    }
}

fn exceeds_caches(launch: &Launch, cache_bytes: u64) -> bool {
    /// With fewer work-items, a launch likely uses only a part of its buffers.
    const MOST_BYTES_PER_ITEM: f64 = 1024.0;
    let bytes: u64 = launch.args.iter().filter(|arg| arg.object != Extent::UNKNOWN).map(|arg| arg.object.size()).sum();
    // Others use the cache too.
    let room = cache_bytes / 4 * 3;
    bytes > room && items(&launch.range) * MOST_BYTES_PER_ITEM > room as f64
}

fn take_request(mut variants: MutexGuard<Variants>) -> Option<Request> {
    let request = variants.wanted.take().filter(|_| !variants.compiling)?;
    variants.compiling = true;
    Some(request)
}

struct Improvement<'a> {
    kernel: &'a Kernel,
    source: &'a Source,
    observed: &'a Facts,
    price_nanos: u64,
}

impl Improve for Improvement<'_> {
    fn price_nanos(&self) -> u64 {
        self.price_nanos
    }

    fn better(&self) -> Option<Arc<Binary>> {
        self.kernel.best_now(self.source, self.observed, self.price_nanos)
    }
}

impl DeviceKernel for Kernel {
    fn info(&self) -> KernelInfo {
        // The failure is reported by the first launch.
        let unknown = KernelInfo {
            local_memory: 0,
            private_memory: 0,
            max_group_size: MAX_GROUP_SIZE,
            preferred_group_multiple: 1,
            sub_group_size: 1,
        };
        self.source().map_or(unknown, |source| source.info)
    }

    fn choose_local_size(&self, _dims: u32, global: [u64; 3]) -> [u64; 3] {
        /// Enough work-items to fill the widest plan, and few enough for their state to stay in the nearest cache.
        const ROOM: u64 = 256;
        /// A group of this many is worth more than having a group for every thread.
        const FULL_VECTORS: u64 = 64;
        let items = global.into_iter().fold(1, u64::saturating_mul);
        facts::fitting_group(global, (items / self.program.threads.count() as u64).clamp(FULL_VECTORS, ROOM), [ROOM; 3])
    }

    fn is_short(&self, launch: &Launch) -> bool {
        let Some(Ok(source @ Source { checker: None, .. })) = self.source.get() else { return false };
        // SAFETY: the runtime passes the arguments that it would run with.
        let observed = unsafe { self.observe(launch, source) };
        let nanos = lock(&self.variants).predict(&observed, facts::signature(launch, &observed), items(&launch.range));
        self.program.threads.include_caller() && nanos.is_some_and(|nanos| nanos < SHORT_NANOS)
    }

    fn prepare(&self, launch: &Launch) {
        let Ok(source @ Source { checker: None, .. }) = self.source() else { return };
        // SAFETY: the runtime passes the arguments that it will run with.
        let observed = unsafe { self.observe(launch, source) };
        if !lock(&self.variants).expect(&observed) {
            // The launch itself reports a failure.
            let _ = self.first_code(source, launch, &observed);
        }
    }

    unsafe fn run(&self, launch: &Launch) -> Result<(), Failure> {
        let mut family = Family::new(self, launch.default_queue);
        // SAFETY: the caller keeps the arguments alive.
        unsafe { self.run_as(launch, &family, 0).and_then(|()| family.run()) }
    }

    fn items_together(&self, launch: &Launch) -> Option<u64> {
        // SAFETY: the runtime passes the arguments that it has run with.
        let observed = unsafe { self.observe(launch, self.source().ok()?) };
        let is_grouped = |best: &Variant| best.tier == Effort::Best && best.binary.compiled.footprint.tiling.is_none();
        lock(&self.variants).find(&observed).is_some_and(is_grouped).then(|| launch.range.local.iter().product())
    }

    fn assembly(&self) -> Result<String, Failure> {
        let source = self.source()?;
        let local_size = source.module.kernels[0].attributes.required_group_size;
        let facts = Facts { local_size, ..Facts::default() };
        background::compiling(|| {
            let optimised = self.optimise(source, &facts, Effort::Best);
            let plan = optimised.plans()[0];
            optimised.assembly(plan)
        })
    }
}
