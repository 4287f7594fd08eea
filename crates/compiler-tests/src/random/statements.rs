//! Statements, and functions for them to call.

use super::expressions::Demand;
use super::tree::{Kind, Node};
use super::types::Type;
use super::{Generator, Place, Scope};
use crate::number::Scalar;

/// A statement that leaves the code around it.
#[derive(Clone)]
pub(super) struct Jump {
    pub text: String,
    /// It may pass a barrier, so the whole work-group must take it.
    pub together: bool,
}

#[derive(Clone)]
pub(super) struct Helper {
    name: String,
    ty: Type,
    has_barriers: bool,
}

/// Makes a statement, unless the scope does not allow one of its kind.
type Maker = fn(&mut Generator, &mut Scope) -> Option<Node>;

const STATEMENTS: &[(u32, Maker)] = &[
    (3, |generator, scope| Some(generator.declaration(scope))),
    (8, |generator, scope| generator.assignment(scope)),
    (6, |generator, scope| Some(generator.store(scope))),
    (2, |generator, scope| Some(generator.store_slots(scope))),
    (3, |generator, scope| Some(generator.elementwise(scope))),
    (3, |generator, scope| generator.accumulation(scope)),
    (4, |generator, scope| generator.map(scope)),
    (6, |generator, scope| generator.branch(scope)),
    (5, |generator, scope| generator.repetition(scope)),
    (5, |generator, scope| generator.jump(scope)),
    (1, |generator, scope| generator.switch(scope)),
    (1, |generator, scope| generator.forward_goto(scope)),
    (1, |generator, scope| generator.two_entry_loop(scope)),
    (3, |generator, scope| generator.call(scope)),
    (1, |generator, scope| generator.through_pointer(scope)),
    (2, |generator, scope| (!scope.in_helper).then(|| generator.atomic(scope))),
    (1, |generator, scope| (!scope.in_helper).then(|| generator.fetching_atomic(scope))),
    (1, |generator, _| generator.one_in(4).then(|| generator.fence())),
    (1, |generator, scope| generator.space_test(scope)),
    (4, |generator, scope| generator.exchange(scope)),
    (2, |generator, scope| generator.may_wait(scope).then(|| Node::statement(BARRIER, []))),
    (4, |generator, scope| generator.sharing(scope)),
    (1, |generator, scope| generator.tree(scope)),
    (3, |generator, scope| generator.collective(scope)),
];

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const DEEPEST: u32 = 4;

fn variable(text: String, ty: Type) -> Place {
    Place { text, ty, length: None, uniform: false, writable: true }
}

impl Scope {
    /// The scope of a part that the work-group enters `together`, or perhaps does not.
    fn inner(&self, together: bool) -> Option<Self> {
        let mut inner = Self { depth: self.depth + 1, divergent: self.divergent || !together, ..self.clone() };
        inner.jumps.retain(|jump| !jump.together || !inner.divergent);
        (inner.depth <= DEEPEST).then_some(inner)
    }

    fn allow(&mut self, text: &str) {
        self.jumps.retain(|jump| jump.text != text);
        self.jumps.push(Jump { text: text.into(), together: !self.divergent });
    }
}

impl Generator {
    pub(super) fn choose_statements(&mut self) {
        // Assignments and stores are always there, or nothing would be computed.
        let scale =
            |(index, (weight, _)): (usize, &(u32, Maker))| weight * self.pick(&[0, 1, 1, 3]).max((index < 3).into());
        self.weights = STATEMENTS.iter().enumerate().map(scale).collect();
    }

    pub(super) fn statement(&mut self, scope: &mut Scope) -> Node {
        self.statements_left = self.statements_left.saturating_sub(1);
        loop {
            let mut ticket = self.rng.u32(..self.weights.iter().sum::<u32>());
            let chosen =
                self.weights.iter().position(|&weight| ticket.checked_sub(weight).map(|left| ticket = left).is_none());
            if let Some(statement) = STATEMENTS[chosen.expect("the ticket is below the sum")].1(self, scope) {
                return statement;
            }
        }
    }

    fn block(&mut self, scope: &Scope) -> Node {
        let mut scope = scope.clone();
        if self.statements_left == 0 {
            scope.depth = DEEPEST;
        }
        let count = self.rng.u32(1..=self.statements_left.clamp(1, 4));
        Node::sequence((0..count).map(|_| self.statement(&mut scope)).collect())
    }

    fn may_wait(&self, scope: &Scope) -> bool {
        self.waits && !scope.divergent
    }

    /// Whether the work-items can meet here to use each other's elements of a tile.
    fn may_share(&self, scope: &Scope) -> bool {
        self.may_wait(scope) && !self.tiles.is_empty() && !scope.sharing && !scope.in_helper
    }

    /// The scope for a new control statement, and the demand on what steers it. Uniform steering can still go with a
    /// divergent scope, where work-items may jump out one by one.
    fn steering<'a>(&mut self, scope: &'a Scope) -> Option<(Scope, Demand<'a>)> {
        let uniform = self.one_in(2);
        Some((scope.inner(uniform && !self.one_in(3))?, Demand { uniform, ..Demand::any(scope) }))
    }

    /// Marks the statement that `make` gives as a target if anything in it jumps.
    fn target(&mut self, make: impl FnOnce(&mut Self) -> Node) -> Option<Node> {
        let before = self.jumps_made;
        let node = make(self);
        Some(if self.jumps_made == before { node } else { node.with_kind(Kind::Target) })
    }

    pub(super) fn declaration(&mut self, scope: &mut Scope) -> Node {
        let (name, ty) = (self.name("v"), self.any_type());
        let demand = Demand { uniform: !scope.divergent && self.one_in(4), ..Demand::any(scope) };
        let mut places = vec![Place { uniform: demand.uniform, ..variable(name.clone(), ty) }];
        let mut is_record = false;
        let node = match self.rng.u32(..12) {
            0 | 1 if ty.width <= 4 => {
                let length = self.pick(&[2, 3, 4, 7, 20]);
                places[0].length = Some(length);
                let text = format!("{ty} {name}[{length}] = {{ @, @ }};\n");
                Node::declaration(text, [self.value(ty, demand), self.value(ty, demand.deeper())])
            }
            2 => {
                places = self
                    .record
                    .iter()
                    .map(|field| Place { text: format!("{name}.{}", field.text), ..field.clone() })
                    .collect();
                is_record = true;
                let Place { text, ty, length, .. } = self.pick(&self.record.clone());
                let text = format!("Record {name} = {{ .{text}{} = @ }};\n", length.map_or("", |_| "[0]"));
                Node::declaration(text, [self.value(ty, demand)])
            }
            3 => {
                let views = [
                    (".in_ulong", Scalar::Ulong, None),
                    (".in_shorts", Scalar::Short, Some(4)),
                    (".in_bytes", Scalar::Uchar, Some(8)),
                ];
                places = views
                    .map(|(field, ty, length)| Place { length, ..variable(name.clone() + field, ty.into()) })
                    .into();
                let text =
                    format!("union {{ ulong in_ulong; short in_shorts[4]; uchar in_bytes[8]; }} {name} = {{ @ }};\n");
                Node::declaration(text, [self.value(Scalar::Ulong.into(), demand)])
            }
            _ => Node::declaration(format!("{ty} {name} = @;\n"), [self.value(ty, demand)]),
        };
        scope.places.extend(places);
        scope.records.extend(is_record.then_some(name));
        node
    }

    fn assign(&mut self, mut target: Node, mut ty: Type, demand: Demand) -> Node {
        if ty.width > 1 && self.one_in(3) {
            let (part, width) = match self.rng.u32(..3) {
                0 if ty.width != 3 => (self.pick(&["lo", "hi", "even", "odd"]).into(), ty.width / 2),
                1 => ("yx".into(), 2),
                _ => (format!("s{:x}", self.rng.u32(..ty.width)), 1),
            };
            (target, ty) = (Node::fixed(format!("@.{part}"), [target]), Type { width, ..ty });
        }
        let operators: &[&str] = match ty.scalar {
            float if float.is_float() => &["=", "+=", "-=", "*="],
            signed if signed.is_signed() => &["=", "=", "^=", "^=", "|=", ">>="],
            _ => &["=", "=", "+=", "+=", "-=", "^="],
        };
        let depth = self.pick(&[1, 2, 2, 3]);
        Node::statement(
            format!("@ {} @;\n", self.pick(operators)),
            [target, self.value(ty, Demand { depth, ..demand })],
        )
    }

    fn assignment(&mut self, scope: &Scope) -> Option<Node> {
        if scope.records.len() > 1 && self.one_in(3) {
            let [to, from, other] = [(); 3].map(|()| self.pick(&scope.records));
            return Some(Node::statement(
                format!("{to} = @ ? {from} : {other};\n"),
                [self.condition(Demand::any(scope))],
            ));
        }
        let place = self.pick_where(&scope.places, |place| place.writable && !(place.uniform && scope.divergent))?;
        let demand = Demand { uniform: place.uniform || self.one_in(6), ..Demand::any(scope) };
        let target = self.place(&place, demand);
        Some(self.assign(target, place.ty, demand))
    }

    fn store(&mut self, scope: &Scope) -> Node {
        let (target, ty) = self.own_element(Demand::any(scope));
        self.assign(target, ty, Demand::any(scope))
    }

    /// A place that any value may be written to through a pointer. C allows that for no member of a union.
    fn addressable(&mut self, scope: &Scope, ty: Option<Type>) -> Option<Place> {
        let free = |place: &Place| place.writable && !place.uniform && !place.text.contains(".in_");
        self.pick_where(&scope.places, |place| free(place) && ty.is_none_or(|ty| place.ty == ty))
    }

    fn accumulation(&mut self, scope: &Scope) -> Option<Node> {
        let demand = Demand::any(scope).deeper();
        let (total, ty) = match self.addressable(scope, None).filter(|_| self.one_in(2)) {
            Some(place) => (self.place(&place, demand), place.ty),
            None => self.own_element(demand),
        };
        (scope.counters.len() < 2).then(|| self.fold(total, ty, scope))
    }

    fn through_pointer(&mut self, scope: &Scope) -> Option<Node> {
        let (first, demand) = (self.addressable(scope, None)?, Demand::any(scope));
        let second = self.addressable(scope, Some(first.ty))?;
        let other = match self.own_element(demand) {
            (element, ty) if ty == first.ty && self.modern => element,
            _ => self.place(&second, demand),
        };
        // In OpenCL C 3.0 this is a generic pointer.
        let address = format!("({} *)&@", first.ty);
        let parts = [self.condition(demand), self.place(&first, demand), other];
        Some(self.assign(Node::fixed(format!("(*(@ ? {address} : {address}))"), parts), first.ty, demand))
    }

    /// Asks where a generic pointer leads.
    fn space_test(&mut self, scope: &Scope) -> Option<Node> {
        let (place, demand) = (self.addressable(scope, None).filter(|_| self.modern)?, Demand::any(scope));
        let inner = scope.inner(false)?;
        let parts =
            [self.condition(demand), self.place(&place, demand), self.own_element(demand).0, self.block(&inner)];
        let space = self.pick(&["global", "local", "private"]);
        // Other CPU devices have one flat memory, and say yes to every space.
        let test = if self.portable { String::new() } else { format!("to_{space}") };
        Some(Node::statement(format!("if ({test}(@ ? (void *)&@ : (void *)&@)) {{\n@}}\n"), parts))
    }

    fn fence(&mut self) -> Node {
        let wide = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);\n";
        Node::statement(if self.modern { wide } else { "mem_fence(CLK_GLOBAL_MEM_FENCE);\n" }, [])
    }

    fn branch(&mut self, scope: &Scope) -> Option<Node> {
        let uniform = self.one_in(3);
        let (inner, condition) = (scope.inner(uniform)?, self.condition(Demand { uniform, ..Demand::any(scope) }));
        let otherwise = match self.one_in(2) {
            true => Node::declaration("} else {\n@", [self.block(&inner)]),
            false => Node::fixed("", []),
        };
        Some(Node::statement("if (@) {\n@@}\n", [condition, self.block(&inner), otherwise]))
    }

    fn jump(&mut self, scope: &Scope) -> Option<Node> {
        let jump = self.pick_where(&scope.jumps, |_| true)?;
        if jump.text.starts_with("return") && !self.one_in(3) {
            return None;
        }
        self.jumps_made += 1;
        let uniform = jump.together || self.one_in(4);
        let condition = self.condition(Demand { uniform, ..Demand::any(scope) });
        Some(match scope.inner(uniform).filter(|_| self.one_in(3)) {
            Some(inner) => {
                Node::statement(format!("if (@) {{\n@{};\n}}\n", jump.text), [condition, self.block(&inner)])
            }
            None => Node::statement(format!("if (@) {};\n", jump.text), [condition]),
        })
    }

    /// What may stand before a loop.
    pub(super) fn unrolling(&mut self) -> &'static str {
        let pragmas = ["#pragma unroll\n", "#pragma unroll 2\n", "#pragma unroll 3\n", "#pragma nounroll\n"];
        if self.one_in(5) { self.pick(&pragmas) } else { "" }
    }

    fn repetition(&mut self, scope: &Scope) -> Option<Node> {
        let (mut inner, demand) = self.steering(scope).filter(|_| scope.counters.len() < 3)?;
        let (i, ty, most) =
            (self.name("i"), self.pick(&["int", "int", "uint", "size_t", "uchar"]), self.pick(&[2, 3, 4, 5]));
        let most = if scope.counters.is_empty() && self.one_in(4) { self.pick(&[9, 17, 20]) } else { most };
        let (start, count) = (self.below(most, demand), self.below(most + 1, demand));
        let (text, mut parts) = match self.rng.u32(..11) {
            8.. if !demand.uniform => {
                let (ty, step) = (self.pick(&["int", "uint", "size_t"]), self.pick(&["n", "n", "4096"]));
                let at = variable(format!("((int)at_{i})"), Scalar::Int.into());
                inner.places.push(Place { writable: false, ..at });
                let end = format!("{step} * {} + n / 2", most - 1);
                let head = format!("{ty} at_{i} = id, {i} = 0; at_{i} < {end}; at_{i} += {step}, {i}++");
                (format!("for ({head}) {{\n@}}\n"), vec![])
            }
            0 => (format!("for (int {i} = {most} - 1; {i} >= (int)@; {i}--) {{\n@}}\n"), vec![start]),
            1 => (format!("for ({ty} {i} = @; {i} < {most}; {i} += 2) {{\n@}}\n"), vec![start]),
            2 => (format!("for ({ty} {i} = 0; {i} < {most} && @; {i}++) {{\n@}}\n"), vec![self.condition(demand)]),
            3 => (format!("{ty} {i} = 0;\ndo {{\n@}} while (++{i} < {most});\n"), vec![]),
            4 => (format!("for ({ty} {i} = 0; {i} < {most}; {i}++) {{\n@}}\n"), vec![]),
            _ => (format!("for ({ty} {i} = 0, end = @; {i} < end; {i}++) {{\n@}}\n"), vec![count]),
        };
        let text = if text.starts_with("for") { self.unrolling().to_owned() + &text } else { text };
        inner.allow("break");
        inner.allow("continue");
        let counter = variable(format!("((int){i})"), Scalar::Int.into());
        inner.places.push(Place { uniform: !inner.divergent, writable: false, ..counter });
        inner.counters.push((i, most));
        self.target(|generator| {
            parts.push(generator.block(&inner));
            Node::statement(text, parts)
        })
    }

    fn switch(&mut self, scope: &Scope) -> Option<Node> {
        let (mut inner, demand) = self.steering(scope)?;
        inner.allow("break");
        let mut labels = ["case 0", "case 1", "case 2: case 5", "case 4", "default"];
        self.rng.shuffle(&mut labels);
        self.target(|generator| {
            let mut parts = vec![generator.below(6, demand)];
            for label in &labels[..generator.rng.usize(1..5)] {
                let end = generator.pick(&["", "break;\n", "break;\n"]);
                parts.push(Node::declaration(format!("{label}: {{\n@{end}}}\n"), [generator.block(&inner)]));
            }
            Node::statement(format!("switch (@) {{\n{}}}\n", "@".repeat(parts.len() - 1)), parts)
        })
    }

    fn forward_goto(&mut self, scope: &Scope) -> Option<Node> {
        let (mut inner, label) = (scope.inner(self.one_in(3))?, self.name("after"));
        inner.allow(&format!("goto {label}"));
        Some(Node::statement(format!("{{\n@}}\n{label}:;\n"), [self.block(&inner)]))
    }

    fn two_entry_loop(&mut self, scope: &Scope) -> Option<Node> {
        let (inner, demand) = self.steering(scope)?;
        let i = self.name("round");
        let text = format!(
            "int {i} = 0;\nif (@) goto late_{i};\nearly_{i}: {{\n@}}\nlate_{i}: {{\n@}}\nif (++{i} < 3 && @) goto early_{i};\n"
        );
        let again = Demand { scope: &inner, ..demand };
        Some(Node::statement(
            text,
            [self.condition(demand), self.block(&inner), self.block(&inner), self.condition(again)],
        ))
    }

    fn sharing(&mut self, scope: &Scope) -> Option<Node> {
        let inner = scope.inner(true).filter(|_| self.may_share(scope))?;
        let inner = Scope { sharing: true, jumps: Vec::new(), ..inner };
        // Its statements need the barriers around them.
        Some(Node::statement(format!("{BARRIER}{{\n@}}\n{BARRIER}"), [self.block(&inner)]).with_kind(Kind::Target))
    }

    /// A reduction or a scan of a tile.
    fn tree(&mut self, scope: &Scope) -> Option<Node> {
        let number = self.may_share(scope).then(|| self.rng.usize(..self.tiles.len()))?;
        let (ty, tile) = (self.tiles[number], format!("tile{number}"));
        let combine = if ty.scalar.is_signed() { "^=" } else { "+=" };
        let steps = match self.one_in(2) {
            true => format!(
                "for (int s = 64; s > 0; s >>= 1) {{\nif (lid < s && lid + s < ls) {tile}[lid] {combine} {tile}[lid + s];\n"
            ),
            false => format!(
                "for (int s = 1; s < ls; s *= 2) {{\n{ty} left = lid >= s ? {tile}[lid - s] : ({ty})0;\n{BARRIER}{tile}[lid] {combine} left;\n"
            ),
        };
        Some(Node::statement(format!("{BARRIER}{steps}{BARRIER}}}\n"), []))
    }

    /// Work-items write to their partners' elements of a tile, as in a sorting network.
    fn exchange(&mut self, scope: &Scope) -> Option<Node> {
        let is_uniform = (0..3).all(|dim| self.global[dim].is_multiple_of(self.local[dim]));
        let pairs_up = is_uniform && self.local.iter().product::<u32>().is_multiple_of(8);
        let number = (pairs_up && self.may_share(scope)).then(|| self.rng.usize(..self.tiles.len()))?;
        let (ty, demand) = (self.tiles[number], Demand::any(scope));
        let parts = [self.value(ty, demand), self.condition(demand), self.below(8, Demand { uniform: true, ..demand })];
        let store = format!("if (sends) tile{number}[lid ^ partner] = sent;\n");
        Some(Node::statement(
            format!("{{\n{ty} sent = @;\nint sends = @, partner = @;\n{BARRIER}{store}{BARRIER}}}\n"),
            parts,
        ))
    }

    fn collective(&mut self, scope: &Scope) -> Option<Node> {
        let ty = Scalar::Uint.into();
        let place = self.addressable(scope, Some(ty)).filter(|_| self.modern && self.may_wait(scope))?;
        let group = if self.portable { "work_group" } else { self.pick(&["work_group", "sub_group"]) };
        let call = self.pick(&[
            "reduce_add(@)",
            "reduce_max(@)",
            "scan_inclusive_add(@)",
            "scan_exclusive_min(@)",
            "broadcast(@, 0)",
            "any(@ % 8 == 0) != 0",
            "all(@ % 8 != 0) != 0",
        ]);
        let parts = [self.place(&place, Demand::any(scope)), self.value(ty, Demand::any(scope))];
        Some(Node::statement(format!("@ = {group}_{call};\n"), parts))
    }

    fn call(&mut self, scope: &Scope) -> Option<Node> {
        let Helper { name, ty, .. } =
            self.pick_where(&self.helpers.clone(), |helper| !helper.has_barriers || !scope.divergent)?;
        let (changed, demand) =
            (self.addressable(scope, Some(ty))?, Demand { uniform: self.one_in(4), ..Demand::any(scope) });
        let (argument, changed) = (self.value(ty, demand), self.place(&changed, demand));
        let result = self.name("result");
        let call = Node::fixed(format!("{ty} {result} = {name}(@, &@, in0, out0);\n"), [argument, changed]);
        let (target, target_ty) = self.own_element(demand);
        let converted = self.convert(Node::fixed(result, []), ty, target_ty);
        Some(Node::statement("@@ = @;\n", [call, target, converted]))
    }

    pub(super) fn helper(&mut self, ids: Node) -> Node {
        let helper =
            Helper { name: self.name("helper"), ty: self.any_type(), has_barriers: self.waits && self.one_in(3) };
        let Helper { name, ty, has_barriers } = &helper;
        let mut scope = Scope { in_helper: true, divergent: !has_barriers, depth: 1, ..Scope::default() };
        scope.places = vec![variable("a".into(), *ty), variable("(*p)".into(), *ty)];
        scope.allow("return a");
        self.statements_left = self.rng.u32(2..8);
        let attribute = self.pick(&["", "__attribute__((noinline)) "]);
        let text =
            format!("{attribute}{ty} {name}({ty} a, {ty} *p, {}) {{\n@@return @;\n}}\n", self.helper_parameters());
        let node = Node::declaration(text, [ids, self.block(&scope), self.value(*ty, Demand::any(&scope))]);
        self.helpers.push(helper);
        node
    }
}
