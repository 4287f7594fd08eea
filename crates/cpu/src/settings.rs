//! What the environment asks of the device. docs/settings.md describes each variable.

use std::num::NonZero;
use std::sync::LazyLock;

use weft_llvm::{Effort, Isa};
use weft_simd::Plan;

pub struct Settings {
    /// The best instruction set that the processor has and the user allows, unless there is none.
    pub isa: Option<Isa>,
    /// How many threads run kernels.
    pub threads: Option<NonZero<usize>>,
    /// The only tier to use.
    pub tier: Option<Effort>,
    /// The only plan for the best tier.
    pub plan: Option<Plan>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let setting = |name| std::env::var(name).unwrap_or_default();
    let cap = setting("WEFTCL_MAX_ISA").parse::<Isa>().ok().filter(|&cap| cap >= Isa::BASELINE);
    Settings {
        isa: Isa::available().rfind(|&isa| cap.is_none_or(|cap| isa <= cap)),
        threads: setting("WEFTCL_THREADS").parse().ok(),
        tier: match &*setting("WEFTCL_TIER") {
            "quick" => Some(Effort::Quick),
            "best" => Some(Effort::Best),
            _ => None,
        },
        plan: parse_plan(&setting("WEFTCL_PLAN")),
    }
});

/// Reads `lanes,columns,rows`.
fn parse_plan(text: &str) -> Option<Plan> {
    let numbers: Vec<u8> = text.split(',').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let &[lanes, columns, rows] = &numbers[..] else { return None };
    let valid = numbers.iter().all(|&number| number.is_power_of_two() && number <= 64);
    valid.then(|| Plan::new(lanes.into(), columns, rows))
}

impl Settings {
    /// Someone who reads or steers the compiler's output wants it to run.
    pub fn allow_disk_cache(&self) -> bool {
        !weft_jit::shows_code() && self.tier.is_none() && self.plan.is_none()
    }
}
