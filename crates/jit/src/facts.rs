//! What launches have in common.

use std::hash::{Hash, Hasher};

use weft_ir::image::Descriptor;
use weft_ir::launch::{ArgFact, Facts, NdRange};
use weft_ir::{KernelParam, ParamKind, Space};
use weft_runtime::device::{Arg, Launch};

/// Larger by-value arguments are data, not settings.
const MOST_KNOWN_BYTES: u32 = 256;

pub fn items(range: &NdRange) -> f64 {
    range.global.iter().map(|&size| size as f64).product()
}

/// All that is worth knowing about `launch` on any device.
///
/// # Safety
/// By-value arguments and image descriptors can be read.
pub unsafe fn observe(launch: &Launch, params: &[KernelParam], reaches_only_arguments: bool) -> Facts {
    let (range, args) = (&launch.range, launch.args);
    // SAFETY: the caller vouches for the address, and the kind of parameter for the size.
    let leading =
        |arg: &Arg, size| ArgFact::Leading(unsafe { std::slice::from_raw_parts(arg.word as *const u8, size) }.into());
    let is_alone = |arg: &Arg| args.iter().filter(|other| other.object.overlaps(arg.object)).count() == 1;
    let fact = |(param, arg): (&KernelParam, &Arg)| match param.kind {
        // A float decides no address and no count, and often is a time or a rate that moves on.
        ParamKind::Scalar(ty) if ty.is_float() => ArgFact::Unknown,
        ParamKind::Scalar(_) | ParamKind::Sampler => ArgFact::Bits(arg.word),
        ParamKind::Bytes { size, .. } if size <= MOST_KNOWN_BYTES => leading(arg, size as usize),
        ParamKind::Image(..) if arg.word != 0 => leading(arg, Descriptor::FORMAT_BYTES),
        ParamKind::Pointer(Space::Local) => ArgFact::Disjoint,
        ParamKind::Pointer(_) if arg.word == 0 => ArgFact::Bits(0),
        ParamKind::Pointer(_) if is_alone(arg) => ArgFact::Disjoint,
        _ => ArgFact::Unknown,
    };
    Facts {
        local_size: range.is_uniform().then(|| range.local.map(|size| size as u32)),
        flat: [0, 1, 2].map(|dim| range.global[dim] == 1 && range.offset[dim] == 0),
        zero_offset: range.offset == [0; 3],
        small_ids: (0..3).all(|dim| range.offset[dim].saturating_add(range.global[dim]) <= Facts::SMALL_IDS),
        small_objects: reaches_only_arguments && args.iter().all(|arg| arg.object.size() < Facts::SMALL_OBJECTS),
        exceeds_caches: false,
        few_items: false,
        likely_size: [0; 3],
        args: params.iter().zip(args).map(fact).collect(),
    }
}

fn flags(facts: &Facts) -> [bool; 8] {
    let [x, y, z] = facts.flat;
    [x, y, z, facts.zero_offset, facts.small_ids, facts.small_objects, facts.exceeds_caches, facts.few_items]
}

/// Whether code that was made for `known` can run a launch with these facts.
pub fn covers(known: &Facts, launch: &Facts) -> bool {
    (known.local_size.is_none() || known.local_size == launch.local_size)
        && flags(known).into_iter().zip(flags(launch)).all(|(known, holds)| holds || !known)
        && known.args.iter().zip(&launch.args).all(|(known, actual)| *known == ArgFact::Unknown || known == actual)
}

/// Forgets what does not hold for `other` too.
pub fn narrow(facts: &mut Facts, other: &Facts) {
    facts.local_size = facts.local_size.filter(|_| facts.local_size == other.local_size);
    facts.flat = [0, 1, 2].map(|dim| facts.flat[dim] && other.flat[dim]);
    facts.zero_offset &= other.zero_offset;
    facts.small_ids &= other.small_ids;
    facts.small_objects &= other.small_objects;
    facts.exceeds_caches &= other.exceeds_caches;
    facts.few_items &= other.few_items;
    facts.likely_size = [0, 1, 2].map(|dim| facts.likely_size[dim].max(other.likely_size[dim]));
    for (fact, _) in facts.args.iter_mut().zip(&other.args).filter(|(fact, other)| fact != other) {
        *fact = ArgFact::Unknown;
    }
}

/// Adds a launch to those that `common` describes.
pub fn include(common: &mut Option<Facts>, launch: &Facts) {
    match common {
        Some(common) => narrow(common, launch),
        None => *common = Some(launch.clone()),
    }
}

/// How much `facts` say.
pub fn count(facts: &Facts) -> usize {
    let known = facts.args.iter().map(|fact| *fact != ArgFact::Unknown);
    known.chain(flags(facts)).chain([facts.local_size.is_some()]).filter(|&known| known).count()
}

/// `common` with the image formats and samplers of `launch`, without which code would have to handle them all, and
/// with only those other facts about arguments that `keep` allows.
pub fn for_launch(common: &Facts, launch: &Facts, params: &[KernelParam], keep: impl Fn(&ArgFact) -> bool) -> Facts {
    let fact = |(index, param): (usize, &KernelParam)| match param.kind {
        ParamKind::Image(..) | ParamKind::Sampler => launch.args[index].clone(),
        _ if keep(&common.args[index]) => common.args[index].clone(),
        _ => ArgFact::Unknown,
    };
    Facts { args: params.iter().enumerate().map(fact).collect(), ..*common }
}

/// A number that launches share if they are likely to take the same time.
pub fn signature(launch: &Launch, facts: &Facts) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    (launch.range.global, facts).hash(&mut hasher);
    hasher.finish()
}

/// A group of at most `room` work-items, and at most `sides` along each dimension, that divides `global`.
pub fn fitting_group(global: [u64; 3], mut room: u64, sides: [u64; 3]) -> [u64; 3] {
    [0, 1, 2].map(|dim| {
        let (size, most) = (global[dim], room.min(sides[dim]));
        let power = (1 << size.trailing_zeros().min(most.ilog2())).min(size);
        let divisor = || (1..=most.min(size)).rev().find(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1);
        let chosen = if power >= most.min(16) { power } else { divisor() };
        room /= chosen.max(1);
        chosen
    })
}
