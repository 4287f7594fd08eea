//! Calls of the user's functions and of the built-ins that stay calls, and barriers.

use weft_ir::{Args, EntityRef, FuncId, Op, Scope, Type, Value};

use super::builtins::{Operands, Treatment};
use super::function::Rewriter;
use super::unset;
use crate::sites::{Action, Decision, GLOBAL_FENCE, LOCAL_FENCE, Meeting};

impl Rewriter<'_, '_> {
    /// Rewrites the call that `rest` starts with, and its results, which follow it.
    pub fn call(&mut self, rest: &[Value], callee: FuncId) {
        let (call, function) = (rest[0], &*self.build.function);
        let index = |&value: &Value| {
            if let Op::Result(index) = function[value].op { Some((value, index as usize)) } else { None }
        };
        let (results, args): (Vec<_>, _) = (rest[1..].iter().map_while(index).collect(), function[call].args.clone());
        let Some(treatment) = self.shared.treatments[callee] else { return self.call_users(callee, &args, &results) };

        let mut unset: Vec<_> = args.iter().map(|&arg| self.unset[arg]).collect();
        match treatment {
            Treatment::Meets(.., operands) | Treatment::Shares(operands) => {
                // What a broadcast or a shuffle picks by comes after the value, which has as many parts as the result.
                let picked =
                    if operands == Operands::Picks { self.shared.module.functions[callee].returns.len() } else { 0 };
                let deciding = unset::of_all(&mut self.build, Type::BOOL, &unset[picked..]);
                self.demand(deciding, Decision::Collective);
                unset.clear();
            }
            Treatment::Image { writes } => {
                self.image_access(callee, &args, writes);
                unset.clear();
            }
            _ => {}
        }
        if let Treatment::Meets(scope, meeting, _) = treatment {
            let fences = if meeting == Meeting::Barrier { args[0] } else { self.build.int(Type::I64, 0) };
            self.meet(scope, meeting, fences);
        }
        self.keep(call);
        results.iter().for_each(|&(result, _)| self.keep(result));
        for (result, _) in results {
            let ty = self.build.ty(result);
            self.unset[result] = unset::of_all(&mut self.build, ty, &unset);
            self.find_provenance(result, ty);
        }
    }

    fn call_users(&mut self, callee: FuncId, args: &[Value], results: &[(Value, usize)]) {
        let companions: Args = args.iter().flat_map(|&arg| self.companions(arg, true)).collect();
        let returns = self.shared.module.functions[callee].returns.clone();
        let all = self.build.call(callee, &[args, &companions, &[self.item]].concat(), &returns);
        let own = self.shared.own_results[callee];
        let mut companions = all[own..].iter().copied();
        all[..own].iter().for_each(|&result| self.take_companions(result, true, &mut companions));
        for &(result, index) in results {
            (self.unset[result], self.provenances[result]) = (self.unset[all[index]], self.provenances[all[index]]);
            self.build.function.replace(result, all[index]);
        }
    }

    /// A barrier of SPIR-V or within a built-in, which has every fence, or the one before an asynchronous copy.
    pub fn bare_barrier(&mut self, value: Value, scope: Scope) {
        let (meeting, fences) = match self.expanded.copies.contains(&value.index()) {
            true => (Meeting::Collective, 0),
            false => (Meeting::Barrier, LOCAL_FENCE | GLOBAL_FENCE),
        };
        let fences = self.build.int(Type::I64, fences as i64);
        self.meet(scope, meeting, fences);
        self.keep(value);
    }

    fn meet(&mut self, scope: Scope, meeting: Meeting, fences: Value) {
        let none = self.build.int(Type::I64, 0);
        if scope > Scope::SubGroup {
            self.request(Action::Meet(meeting), None, &[none, none, fences]);
        } else {
            let yes = self.build.bool(true);
            let present = self.build.inst(Op::SubGroupBallot, Type::I64, &[yes]);
            self.request(Action::MeetSubGroup(meeting), None, &[none, present, fences]);
        }
    }
}
