//! Warnings about code that is wrong whenever it runs.
//!
//! Lowering notes suspects as it meets them, and they are judged once their function is complete, so that code which
//! constants rule out says nothing. A function without suspects costs nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use weft_ir::cfg::Cfg;
use weft_ir::dominators::Dominators;
use weft_ir::{self as ir, BinaryOp, Block, Op, Terminator, Value, eval};
use weft_preprocess::Loc;

use super::Lowerer;
use super::places::Address;
use crate::tree::{Ex, Function};

/// The most operations of a condition that are looked at.
const MOST_STEPS: u32 = 32;
/// No device has larger groups.
const MOST_ITEMS: u64 = 1 << 13;
/// How the names of the built-ins start that all of a group must call.
const COLLECTIVES: [&str; 4] = ["barrier", "work_group_", "async_work_group_", "wait_group_events"];

pub struct Warning {
    pub loc: Loc,
    pub message: String,
    pub help: &'static str,
}

#[derive(Default)]
pub struct Suspects<'a> {
    /// Accesses outside a variable.
    strays: Vec<(Block, Warning)>,
    /// The kernel's required group size. Without one a group may be of any size, so no barrier is certainly divergent.
    pub group: Option<[u32; 3]>,
    collectives: Vec<(Block, &'a str, Loc)>,
    /// The calls of built-ins whose result may follow from the local id.
    queries: FxHashMap<Value, &'a str>,
}

impl<'a> Lowerer<'a, '_> {
    /// The address of an object that is not accessed as a whole, so that it may be the end of an array.
    pub(super) fn mere_address(&mut self, object: Ex<'a>) -> Address {
        let (strays, address) = (self.suspects.strays.len(), self.address(object));
        self.suspects.strays.truncate(strays);
        address
    }

    /// Notes the `element` of an array if it lies wholly outside its variable.
    pub(super) fn suspect_element(&mut self, element: Ex<'a>, address: Address) {
        let is_fixed = matches!(self.b.function[address.base].op, Op::Slot(_) | Op::Global(_));
        let Some(variable) = is_fixed.then(|| element.root()).flatten() else { return };
        let ty = variable.ty.get().ty;
        if ty.size().is_some_and(|size| size > 0 && address.offset >= size) {
            let side = if (address.offset as i64) < 0 { "before the start" } else { "past the end" };
            let message = format!("this element lies {side} of `{}`, which is `{ty}`", variable.name);
            let help = "an index goes from 0 to one less than the array's length";
            self.suspects.strays.push((self.b.block, Warning { loc: element.loc, message, help }));
        }
    }

    pub(super) fn suspect_call(&mut self, callee: &'a Function<'a>, results: &[Value], loc: Loc) {
        if self.suspects.group.is_none() || !callee.traits.get().is_builtin {
            return;
        }
        if COLLECTIVES.iter().any(|start| callee.name.starts_with(start)) {
            self.suspects.collectives.push((self.b.block, callee.name, loc));
        } else if let (true, &[result]) = (callee.name.starts_with("get_local_"), results) {
            self.suspects.queries.insert(result, callee.name);
        }
    }
}

impl Suspects<'_> {
    /// Adds the warnings for `function`, which is complete.
    pub fn judge(mut self, function: &ir::Function, warnings: &mut Vec<Warning>) {
        let group = self.group.map(|sides| sides.map(u64::from)).filter(|sides| {
            !self.collectives.is_empty()
                && sides.iter().fold(1, |items, &side| side.saturating_mul(items)) <= MOST_ITEMS
        });
        if self.strays.is_empty() && group.is_none() {
            return;
        }
        let cfg = Cfg::new(function);
        warnings.extend(self.strays.drain(..).filter(|(block, _)| cfg.is_reachable(*block)).map(|stray| stray.1));
        let Some(group) = group else { return };
        let (dominators, mut judged) = (Dominators::new(&cfg), FxHashSet::default());
        for &(block, name, loc) in self.collectives.iter().filter(|call| cfg.is_reachable(call.0)) {
            // Each condition is judged once, so only the first barrier under it is named.
            let above = std::iter::successors(Some(block), |&block| dominators.parent(block));
            let barred = above.take_while(|&block| judged.insert(block)).filter_map(|block| {
                let &[from] = cfg.predecessors(block) else { return None };
                let Terminator::Branch(condition, [then, _]) = &function[from].terminator else { return None };
                self.barred_item(function, group, *condition, then.to == block)
            });
            if let Some([x, y, z]) = barred.last() {
                let [width, height, depth] = group;
                let message = format!(
                    "only part of a group of {width} x {height} x {depth} reaches this `{name}`: work-item \
                     ({x},{y},{z}) never does"
                );
                warnings.push(Warning { loc, message, help: "move the call out of the condition on the local id" });
            }
        }
    }

    /// A work-item for which `condition` is never as `wanted`, unless that holds for them all.
    fn barred_item(
        &self,
        function: &ir::Function,
        group: [u64; 3],
        condition: Value,
        wanted: bool,
    ) -> Option<[u64; 3]> {
        let (mut barred, mut may_pass) = (None, false);
        for linear in 0..group.iter().product() {
            let id = [linear % group[0], linear / group[0] % group[1], linear / group[0] / group[1]];
            let mut item = Item { function, queries: &self.queries, group, id, linear, steps: 0, is_asked: false };
            match item.value(condition) {
                _ if !item.is_asked => return None,
                Some(bits) if (bits != 0) != wanted => barred = barred.or(Some(id)),
                _ => may_pass = true,
            }
            if may_pass && barred.is_some() {
                return barred;
            }
        }
        None
    }
}

/// Works out the values that follow from one work-item's local id.
struct Item<'f> {
    function: &'f ir::Function,
    queries: &'f FxHashMap<Value, &'f str>,
    group: [u64; 3],
    id: [u64; 3],
    linear: u64,
    steps: u32,
    /// Some value has depended on the id.
    is_asked: bool,
}

impl Item<'_> {
    fn value(&mut self, value: Value) -> Option<u64> {
        let (function, inst) = (self.function, &self.function[value]);
        if let Some(bits) = function.as_const(value) {
            return Some(bits);
        }
        if let Some(&query) = self.queries.get(&value) {
            let call = &function[*inst.args.first()?];
            let dim = || usize::try_from(function.as_const(*call.args.first()?)?).ok();
            self.is_asked |= query != "get_local_size";
            return match query {
                "get_local_id" => self.id.get(dim()?).copied(),
                "get_local_size" => self.group.get(dim()?).copied(),
                _ => Some(self.linear),
            };
        }
        self.steps += 1;
        if self.steps > MOST_STEPS || !inst.op.is_pure() {
            return None;
        }
        let args: SmallVec<[_; 3]> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        match inst.op {
            Op::Binary(BinaryOp::And) if args.contains(&Some(0)) => Some(0),
            Op::Binary(BinaryOp::Or) if args.contains(&Some(inst.ty.ones())) => Some(inst.ty.ones()),
            op => {
                let args: SmallVec<[_; 3]> = args.into_iter().collect::<Option<_>>()?;
                eval::lane(op, inst.ty, function[*inst.args.first()?].ty, &args)
            }
        }
    }
}
