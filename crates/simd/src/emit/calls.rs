//! Calls, and the vector forms of the functions that they reach. A callee runs one part at a time.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use weft_ir::{Args, EntityRef, EntitySet, FuncId, Function, Linkage, Type, Value};

use super::output::Output;
use super::{Body, Context, Emitter, Part};
use crate::analysis::order::Order;
use crate::analysis::shape::{Layout, Shape};
use crate::analysis::{Analysis, Mode, Seeds};
use crate::prepare::Unit;

/// One form of a function.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    callee: FuncId,
    lanes: u16,
    params: Vec<Shape>,
    masked: bool,
}

pub struct Callees {
    pub pure: EntitySet<FuncId>,
    units: FxHashMap<FuncId, Rc<Unit>>,
    /// Each becomes the function whose id is one more than its place, after the entry.
    variants: Vec<Variant>,
    by_callee: FxHashMap<FuncId, Vec<usize>>,
}

impl Callees {
    /// After this many forms of a function, calls share a general one.
    const MOST_VARIANTS: usize = 3;

    pub fn new(units: FxHashMap<FuncId, Unit>, pure: EntitySet<FuncId>) -> Self {
        let canonical = |(id, mut unit): (FuncId, Unit)| {
            unit.canonicalise();
            (id, Rc::new(unit))
        };
        Self {
            pure,
            units: units.into_iter().map(canonical).collect(),
            variants: Vec::new(),
            by_callee: FxHashMap::default(),
        }
    }

    /// A form that can serve a call like `wanted`.
    fn find(&mut self, mut wanted: Variant) -> (FuncId, Variant) {
        let known = self.by_callee.entry(wanted.callee).or_default();
        let serves = |variant: &Variant, wanted: &Variant| {
            let takes = |(param, arg): (&Shape, &Shape)| param.lane.is_none() || param == arg;
            (variant.lanes, variant.masked) == (wanted.lanes, wanted.masked)
                && variant.params.iter().zip(&wanted.params).all(takes)
        };
        let mut found = known.iter().copied().find(|&at| self.variants[at] == wanted);
        if found.is_none() && known.len() >= Self::MOST_VARIANTS && wanted.lanes > 1 {
            wanted.masked = true;
            found = known.iter().copied().find(|&at| serves(&self.variants[at], &wanted));
            let own = wanted.params.len() - self.units[&wanted.callee].inputs.len();
            wanted.params[..own].fill(Layout::vector(wanted.lanes).varying());
        }
        let at = found.unwrap_or_else(|| {
            known.push(self.variants.len());
            self.variants.push(wanted);
            self.variants.len() - 1
        });
        (FuncId::new(at + 1), self.variants[at].clone())
    }
}

/// Writes every form that has been asked for, and those that they ask for, in the order of their ids.
pub fn functions(context: &mut Context) -> Vec<Function> {
    let mut functions = Vec::new();
    while let Some(variant) = context.callees.variants.get(functions.len()).cloned() {
        let (unit, layout) = (Rc::clone(&context.callees.units[&variant.callee]), Layout::vector(variant.lanes));
        let widened =
            |(ty, shape): (Type, &Shape)| if shape.lane.is_some() { ty } else { ty.with_lanes(variant.lanes) };
        let mut params: Vec<_> = unit.function.param_types().into_iter().zip(&variant.params).map(widened).collect();
        params.extend(variant.masked.then_some(Type::BOOL.with_lanes(variant.lanes)));
        let result_lanes = if unit.across.is_some() { 1 } else { variant.lanes };
        let returns: Vec<_> = unit.function.returns.iter().map(|ty| ty.with_lanes(result_lanes)).collect();
        let name = format!("{}.{}", unit.function.name, functions.len());
        let mut function = Function::new(name, Linkage::Internal, &params, &returns);

        let mut params: Vec<Args> = function.params().iter().map(|&param| smallvec![param]).collect();
        let mask = if variant.masked { params.pop() } else { None };
        let order = Order::new(&unit.function);
        let seeds = Seeds {
            layout,
            params: &variant.params,
            hints: &unit.hints,
            coherent: None,
            pure: &context.callees.pure,
            mode: Mode::Lockstep,
        };
        let analysis = Analysis::new(&unit.function, &order, &seeds);
        let mut out = Output::new(&mut function);
        let mut results = super::emit(
            &mut out,
            context,
            Body { unit: &unit, order: &order, analysis: &analysis, params, mask, bail: None },
        );
        for (result, &op) in results.iter_mut().zip(unit.across.iter().flat_map(|across| &across.combine)) {
            *result = out.reduce(op, *result);
        }
        out.ret(&results);
        out.finish();
        functions.push(function);
    }
    functions
}

impl Emitter<'_, '_, '_> {
    pub(super) fn call(&mut self, value: Value, callee: FuncId) -> Args {
        let (inst, shape) = (&self.source[value], self.shape(value));
        let layout = Layout::vector(if shape.lane.is_some() { 1 } else { self.layout.lanes });
        let unit = Rc::clone(&self.context.callees.units[&callee]);
        let param = |&arg: &Value| {
            let shape = self.shape(arg);
            Shape {
                small: shape.small && shape.lane.is_some_and(|step| step != 0),
                ..layout.shape(shape.lane, Some(0))
            }
        };
        let masked = self.mask.is_some() && layout.lanes > 1;
        let wanted = match &unit.across {
            Some(across) => Variant { callee, lanes: across.lanes, params: across.shapes(&unit.function), masked },
            None => Variant { callee, lanes: layout.lanes, params: inst.args.iter().map(param).collect(), masked },
        };
        let (id, variant) = self.context.callees.find(wanted);
        let returns: Vec<_> = unit.function.returns.iter().map(|ty| ty.with_lanes(layout.lanes)).collect();

        let parts = self.stored(shape);
        let call = |part: Part| {
            let mask = self.mask_for(shape, part);
            self.if_wanted(mask.filter(|_| !shape.is_uniform()), |emitter| {
                let arg = |(&arg, param): (&Value, &Shape)| match param.lane {
                    Some(_) => emitter.first_lane(arg, part, None),
                    None => emitter.vector(arg, part),
                };
                let mut args: Args = inst.args.iter().zip(&variant.params).map(arg).collect();
                if variant.masked {
                    args.push(emitter.mask_or_all(mask));
                }
                emitter.out.call(id, &args, &returns)
            })
        };
        let results = parts.into_iter().map(call).collect();
        self.results.insert(value, results);
        Args::new()
    }
}
