//! Follows a property of values, such as a pointer's object, through instructions and block parameters.

use weft_ir::cfg::Cfg;
use weft_ir::{Function, SecondaryMap, Value};

/// Where a constant, instruction or parameter of the function gets the property.
pub enum Origin<'f, T> {
    /// It has none, and agrees with any.
    None,
    Is(T),
    /// It has that of these operands.
    From(&'f [Value]),
}

/// The property of each value. Where different ones meet, it is `mixed`.
pub fn origins<'f, T: Copy + PartialEq>(
    function: &'f Function,
    cfg: &Cfg,
    mixed: T,
    origin: impl Fn(Value) -> Origin<'f, T>,
) -> SecondaryMap<Value, Option<T>> {
    let mut found = SecondaryMap::with_capacity(function.values.len());
    let meet = |a: Option<T>, b: Option<T>| if a.is_some() && b.is_some() && a != b { Some(mixed) } else { a.or(b) };
    let visit = |found: &mut SecondaryMap<Value, Option<T>>, value: Value| match origin(value) {
        Origin::None => {}
        Origin::Is(property) => found[value] = Some(property),
        Origin::From(sources) => found[value] = sources.iter().map(|&source| found[source]).fold(None, meet),
    };
    let constants = function.values.iter().filter(|(_, inst)| inst.op.is_constant()).map(|(value, _)| value);
    constants.chain(function.params().iter().copied()).for_each(|value| visit(&mut found, value));
    let mut again = true;
    while std::mem::take(&mut again) {
        for &block in cfg.order() {
            function[block].insts.iter().for_each(|&value| visit(&mut found, value));
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                    let merged = meet(found[param], found[arg]);
                    let changed = std::mem::replace(&mut found[param], merged) != merged;
                    again |= changed && cfg.position(edge.to) <= cfg.position(block);
                }
            }
        }
    }
    found
}
