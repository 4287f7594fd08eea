//! A work-group: its work-items take turns, and meet at barriers and sub-group operations.

use weft_ir::{Op, Scope};

use crate::Fault;
use crate::item::{Item, Launch, Position};

/// Every point of a box, with dimension 0 changing fastest.
pub fn points([width, height, depth]: [u64; 3]) -> Vec<[u64; 3]> {
    (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z]))).collect()
}

pub fn run(launch: &mut Launch, group: [u64; 3]) -> Result<(), Fault> {
    let (range, settings) = (launch.range, launch.settings);
    for &address in &launch.program.locals {
        launch.memory.bytes_mut(address).fill(settings.filler());
    }
    let size = [0, 1, 2].map(|dim| range.local[dim].min(range.global[dim] - group[dim] * range.local[dim]));
    let mut items: Vec<Item> =
        points(size).into_iter().map(|local| Item::new(Position { group, local, size })).collect();
    // Those that have returned count as arrived, and all barriers as one, so an illegal barrier cannot hang.
    while !items.iter().all(Item::is_done) {
        let mut sub_groups: Vec<&mut [Item]> = items.chunks_mut(settings.machine.sub_group_size as usize).collect();
        if settings.contrary {
            sub_groups.reverse();
        }
        sub_groups.into_iter().try_for_each(|items| run_to_barrier(launch, items))?;
    }
    Ok(())
}

fn run_to_barrier<'a>(launch: &mut Launch<'a, '_>, items: &mut [Item<'a>]) -> Result<(), Fault> {
    let mut lanes: Vec<usize> = (0..items.len()).collect();
    loop {
        if launch.settings.contrary {
            lanes.reverse();
        }
        lanes.iter().try_for_each(|&lane| items[lane].resume(launch))?;
        // Those that are furthest behind go first, so work-items rejoin wherever their paths do.
        let waiting = items.iter().map(|item| match item.paused_at()?.op {
            Op::Barrier(scope) if scope >= Scope::WorkGroup => None,
            _ => Some(item.progress()),
        });
        let waiting: Vec<Option<Vec<u64>>> = waiting.collect();
        let Some(least) = waiting.iter().flatten().min() else { return Ok(()) };
        lanes = (0..items.len()).filter(|&lane| waiting[lane].as_ref() == Some(least)).collect();
        exchange(items, &lanes, launch.settings.filler());
    }
}

/// Gives the work-items in `lanes`, which all wait at one operation, its result.
fn exchange(items: &mut [Item], lanes: &[usize], filler: u8) {
    let op = items[lanes[0]].paused_at().expect("it waits").op;
    let result = |&lane: &usize| match op {
        Op::SubGroupBallot => lanes.iter().map(|&other| items[other].operand(0) << other).sum(),
        Op::SubGroupShuffle => match items[lane].operand(1) as usize {
            source if lanes.contains(&source) => items[source].operand(0),
            _ => u64::from_le_bytes([filler; 8]),
        },
        _ => 0,
    };
    let results: Vec<u64> = lanes.iter().map(result).collect();
    lanes.iter().zip(results).for_each(|(&lane, result)| items[lane].answer(result));
}
