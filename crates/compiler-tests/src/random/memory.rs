//! Buffers and local memory, and the ways of indexing them that a vectoriser tells apart.

use super::expressions::Demand;
use super::indices::Formula;
use super::tree::Node;
use super::types::Type;
use super::{Generator, Scope};
use crate::number::Scalar;

/// A buffer that is only read. It ends at the last element that an index can reach.
pub(super) struct Input {
    pub ty: Type,
    pub space: &'static str,
    pub length: u32,
}

/// A buffer in which each work-item has slots of its own.
#[derive(Clone)]
pub(super) struct Output {
    pub ty: Type,
    pub slots: u32,
    /// The index of the slot `@`.
    pub index: String,
    /// An earlier output that this one overlaps, and by how many elements it starts later.
    within: Option<(usize, u32)>,
}

const ATOMICS: &[&str] = &["add", "add", "sub", "max", "min", "xor", "or", "and"];
const BINS: u32 = 4;

impl Generator {
    pub(super) fn choose_memory(&mut self) {
        for _ in 0..self.rng.u32(1..4) {
            let (ty, space) = (self.any_type(), self.pick(&["global", "global const", "constant"]));
            self.inputs.push(Input { ty, space, length: 1 });
        }
        for _ in 0..self.rng.u32(1..3) {
            let (ty, slots) = (self.any_type(), self.pick(&[1, 1, 1, 2, 3, 4, 6, 44]));
            // Storing a 3-vector may change its fourth element.
            let ty = if self.portable && ty.width == 3 { Type { width: 4, ..ty } } else { ty };
            let owner = self.pick(&["id", "id", "id", "(n - 1 - id)", "((gz * w + gx) * h + gy)", "((id + 3) % n)"]);
            let interleaved = !self.one_in(if slots > 6 { 5 } else { 2 });
            let index = if interleaved { format!("{owner} * {slots} + @") } else { format!("@ * n + {owner}") };
            self.outputs.push(Output { ty, slots, index: index.clone(), within: None });
            if self.one_in(3) {
                let shift = self.rng.u32(..slots.min(4));
                let within = Some((self.outputs.len() - 1, if interleaved { shift } else { shift * self.items() }));
                self.outputs.push(Output { ty, slots: slots - shift, index, within });
            }
        }
        self.atomics = (0..self.pick(&[1, 1, 3])).map(|_| self.pick(ATOMICS)).collect();
        self.counters = self.pick(&[1, 4, 4, 50, 1500]);
        if self.waits && !self.one_in(6) {
            self.tiles = (0..self.rng.u32(1..3)).map(|_| self.any_type()).collect();
        }
    }

    /// The lines that give the buffers their contents, and the parameters that take them.
    pub(super) fn buffers(&self) -> (String, String) {
        let counters = self.atomics.len() as u32 * self.counters;
        let mut givens = format!("// given: sums[{}]; counters[{counters}] = noise(i); tickets[12]\n", self.items());
        let mut parameters =
            vec!["global ulong *sums".to_owned(), "global uint *counters, global uint *tickets".into()];
        let contents = |name: &str, ty: Type, length: u32| {
            let formula = if ty.scalar.is_float() {
                "(int)noise(i) % 999 / 16.0f"
            } else {
                "noise(i) * 0x1000193f5ul >> i % 5 * 15"
            };
            format!("// given: {name}[{}] = {formula}\n", length * ty.width.next_power_of_two())
        };
        for (number, Input { ty, space, length }) in self.inputs.iter().enumerate() {
            givens += &contents(&format!("in{number}"), *ty, *length);
            parameters.push(format!("{space} {ty} *in{number}"));
        }
        for (number, Output { ty, slots, within, .. }) in self.outputs.iter().enumerate() {
            givens += &match within {
                Some((other, by)) => {
                    format!("// given: out{number} = &out{other}[{}]\n", by * ty.width.next_power_of_two())
                }
                None => contents(&format!("out{number}"), *ty, slots * self.items()),
            };
            parameters.push(format!("global {ty} *out{number}"));
        }
        (givens, parameters.join(", "))
    }

    pub(super) fn table(&mut self) -> Node {
        let (ty, length) = (Type { width: 1, ..self.any_type() }, self.pick(&[2, 5, 8, 16, 30, 64, 256, 300]));
        self.table = (ty, length);
        let entries: Vec<String> = (0..length).map(|_| self.rng.i32(-100..100).to_string()).collect();
        let space = if self.modern && self.one_in(3) { "global" } else { "constant" };
        Node::declaration(format!("{space} {ty} table[] = {{ {} }};\n", entries.join(", ")), [])
    }

    /// Stores to most of the work-item's slots in a row, which can share wide stores.
    pub(super) fn store_slots(&mut self, scope: &Scope) -> Node {
        let number = self.reachable(self.outputs.len(), scope);
        let Output { ty, slots, index, .. } = self.outputs[number].clone();
        let mut stores = Vec::new();
        for slot in 0..=slots.min(8) {
            let slot = if slot < slots && !self.one_in(8) { slot } else { self.rng.u32(..slots) };
            let text = format!("out{number}[{}] = @;\n", index.replace('@', &slot.to_string()));
            stores.push(Node::statement(text, [self.value(ty, Demand::any(scope).deeper())]));
        }
        stores.truncate(stores.len() - usize::from(!self.one_in(4)));
        Node::sequence(stores)
    }

    /// Does the same to each of the work-item's first slots, from as many neighbouring elements of an input.
    pub(super) fn elementwise(&mut self, scope: &Scope) -> Node {
        let [to, from] = [self.outputs.len(), self.inputs.len()].map(|count| self.reachable(count, scope));
        let Output { ty, slots, index, .. } = self.outputs[to].clone();
        let (slots, source, order) = (slots.min(6), self.inputs[from].ty, self.rng.u32(..4));
        self.inputs[from].length = self.inputs[from].length.max(slots * self.items());
        let operators: &[&str] = if ty.scalar.is_float() { &["+", "-", "*"] } else { &["^", "|", "&"] };
        let (first, second, shared) = (self.pick(operators), self.pick(operators), self.name("shared"));
        let demand = Demand { uniform: self.one_in(2), ..Demand::any(scope) };
        let (mut text, mut parts) = (format!("{{\n{ty} {shared} = @;\n"), vec![self.value(ty, demand.deeper())]);
        let place = |slot: u32| format!("out{to}[{}]", index.replace('@', &slot.to_string()));
        let (in_place, reads_first) = (self.one_in(3), self.one_in(2));
        let mut stores = String::new();
        for slot in 0..slots {
            let picked = [slot, slot, slots - 1 - slot, (slot + 1) % slots][order as usize];
            parts.push(self.convert(Node::fixed(format!("in{from}[id * {slots} + {picked}]"), []), source, ty));
            let other = if in_place { place(picked) } else { format!("({ty}){slot}") };
            text += &format!("{ty} e{slot} = (@ {first} {shared}) {second} {other};\n");
            *(if reads_first { &mut stores } else { &mut text }) += &format!("{} = e{slot};\n", place(slot));
        }
        Node::statement(format!("{text}{stores}}}\n"), parts)
    }

    /// The parameters through which a helper reaches memory.
    pub(super) fn helper_parameters(&self) -> String {
        format!("{} {} *in0, global {} *out0", self.inputs[0].space, self.inputs[0].ty, self.outputs[0].ty)
    }

    pub(super) fn local_memory(&mut self, scope: &Scope) -> Node {
        let size: u32 = self.local.iter().product();
        let mut parts = Vec::new();
        // Nothing may be loaded from a tile before it is filled.
        let tiles = std::mem::take(&mut self.tiles);
        for (number, &ty) in tiles.iter().enumerate() {
            let text = format!("local {ty} tile{number}[{size}];\ntile{number}[lid] = @;\n");
            parts.push(Node::declaration(text, [self.value(ty, Demand::any(scope))]));
        }
        self.tiles = tiles;
        if !self.tiles.is_empty() && self.one_in(3) {
            let fill = format!("for (int i = lid; i < {BINS}; i += ls) bins[i] = i;\n");
            parts.push(Node::declaration(
                format!("local uint bins[{BINS}];\n{fill}barrier(CLK_LOCAL_MEM_FENCE);\n"),
                [],
            ));
            self.has_bins = true;
        }
        Node::sequence(parts)
    }

    pub(super) fn reachable(&mut self, count: usize, scope: &Scope) -> usize {
        if scope.in_helper { 0 } else { self.rng.usize(..count) }
    }

    /// An index for reading, and the largest value that it can have.
    fn index(&mut self, demand: Demand) -> (Node, u32) {
        let [w, h, _] = self.global;
        let (n, small, stride) = (self.items(), self.rng.u32(..4), self.pick(&[2, 2, 3, 3, 4, 4, 5, 8, 16]));
        let (counter, bound) = self.rng.choice(&demand.scope.counters).cloned().unwrap_or(("1".into(), 2));
        if !demand.uniform && self.one_in(3) {
            let formula = self.formula(demand.scope);
            let (low, high) = formula.range();
            if high - low < 3000 {
                return (
                    Node::index(format!("{} - ({}){:#x}", formula.text, formula.ty, low as u64), []),
                    (high - low) as u32,
                );
            }
        }
        let (text, most) = match self.rng.u32(..27) {
            choice if demand.uniform || choice < 3 => {
                let (limit, depth) = (self.pick(&[5, 16, 70, 256, 300]), demand.depth.max(self.one_in(2).into()));
                return (self.below(limit, Demand { depth, ..demand }), limit - 1);
            }
            3..=5 => (format!("id + {small}"), n - 1 + small),
            6 => (format!("gx + {counter}"), w + bound - 2),
            7 | 8 => (format!("{stride} * id + {}", small % stride), stride * (n - 1) + small % stride),
            9 => (format!("id * {bound} + {counter}"), n * bound - 1),
            10 => (format!("{counter} * n + id"), n * bound - 1),
            11 => (format!("clamp((int)gx - 2 + {small}, 0, (int)w - 1)"), w - 1),
            12 => (format!("min((int)gy + 1, (int)h - 1) * w + max((int)gx - {small}, 0)"), w * h - 1),
            13 => (format!("(gy + {small}) * (w + 2) + gx + {counter}"), (h - 1 + small) * (w + 2) + w + bound - 2),
            14 => ("gx * h + gy".into(), w * h - 1),
            15 => (format!("n - 1 - id + {small}"), n - 1 + small),
            16 => (format!("(uchar)(id + {})", self.pick(&[200, 250, 255])), 255),
            17 => (format!("(char)(id + {}) + 128", self.pick(&[100, 125])), 255),
            18 => (format!("(uint)id + 0xfffffff{}u + 16u", 4 + small), n + 3 + small),
            19 => (format!("((uint)id - {small}u) % {}u", stride * 8), stride * 8 - 1),
            20 => (format!("(id + n - 1 + {small}) % n"), n - 1),
            21 => (format!("id / {stride}"), (n - 1) / stride),
            22 if self.uses_groups => (format!("lid + {counter}"), self.local.iter().product::<u32>() + bound - 2),
            23 => {
                let rate = self.pick(&[3, 9, 14, 20, 40]);
                (format!("(int)(gx * {rate}e-1f + {counter})"), w * rate / 10 + bound)
            }
            24 => (format!("(int)((n - id) * 0.7f) + (int)(gx * 0.03f) * {}", 20 * small), n + w * small),
            25 => (format!("id * 2 / 3 * {}", small + 1), n * (small + 1)),
            _ => (format!("id ^ {small}"), (n - 1) | 3),
        };
        (Node::index(text, []), most)
    }

    pub(super) fn load(&mut self, demand: Demand) -> (Node, Type) {
        let scope = demand.scope;
        let shared = scope.sharing && !scope.in_helper;
        match self.rng.u32(..6) {
            0 if !demand.uniform => {
                let (place, ty) = self.own_element(demand);
                (Node::value(ty, "@", [place]), ty)
            }
            1 if shared && self.has_bins => {
                (Node::value(Scalar::Uint.into(), "bins[@]", [self.below(BINS, demand)]), Scalar::Uint.into())
            }
            1..=4 if shared => {
                let number = self.rng.usize(..self.tiles.len());
                let index = match self.pick(&["ls - 1 - lid", "(lid + 1) % ls", "lid / 2", "lid ? lid - 1 : 0", "", ""])
                {
                    "" if !demand.uniform && self.one_in(2) => {
                        let mask = self.below(8, Demand { uniform: true, ..demand });
                        let fits = self.local.iter().product::<u32>().is_multiple_of(8) && !self.modern;
                        Node::index(if fits { "lid ^ @" } else { "(lid ^ @) % ls" }, [mask])
                    }
                    text if text.is_empty() || demand.uniform => Node::index("@ % ls", [self.below(100, demand)]),
                    text => Node::index(text, []),
                };
                (Node::value(self.tiles[number], format!("tile{number}[@]"), [index]), self.tiles[number])
            }
            5 if self.one_in(3) => {
                let (ty, length) = self.table;
                let (row, half) = (self.below(2, Demand { uniform: true, ..demand }), length / 2);
                let (text, index) =
                    (format!("(table + @ * {half})[@]"), self.below(length - half, Demand { depth: 1, ..demand }));
                (Node::value(ty, text, [row, index]), ty)
            }
            _ => self.input_element(demand),
        }
    }

    fn input_element(&mut self, demand: Demand) -> (Node, Type) {
        let number = self.reachable(self.inputs.len(), demand.scope);
        let ty = self.inputs[number].ty;
        let (index, most) = self.index(demand);
        let (node, loaded, length) = match self.rng.u32(..10) {
            // The work-items that do not load would be out of bounds.
            0 if !demand.uniform => {
                let guarded = self.pick(&[
                    "id > 0 ? in#[id - 1]",
                    "id + 2 < n ? in#[id + 2]",
                    "(uint)id - 4 < n ? in#[(uint)id - 4]",
                ]);
                let text = format!("(({ty})({} : ({ty})0))", guarded.replace('#', &number.to_string()));
                (Node::value(ty, text, []), ty, self.items())
            }
            2 if !demand.uniform => {
                let (Formula { text, ty: index_type, .. }, length) =
                    (self.formula(demand.scope), self.pick(&[9, 40, 130]));
                let text = format!(
                    "(({ty})(({}){text} < {length} ? in{number}[{text}] : ({ty})0))",
                    index_type.integer(false)
                );
                (Node::value(ty, text, []), ty, length)
            }
            // Neighbouring elements, which can share wide loads.
            3 | 4 => {
                let offsets: Vec<u32> = (0..self.rng.u32(2..5)).map(|at| at + self.pick(&[0, 0, 0, 1, 5])).collect();
                let loads: Vec<String> = offsets.iter().map(|offset| format!("in{number}[@ + {offset}]")).collect();
                let text = format!("(({ty})({}))", loads.join(if ty.scalar.is_float() { " - " } else { " ^ " }));
                let length = most + offsets.iter().max().unwrap_or(&0) + 1;
                (Node::value(ty, text, vec![Node::index("(@)", [index]); offsets.len()]), ty, length)
            }
            1 if ty.width == 1 => {
                let vector = Type { width: self.pick(&[2, 3, 4]), ..ty };
                let text = format!("vload{}(@, in{number})", vector.width);
                (Node::value(vector, text, [index]), vector, (most + 1) * vector.width)
            }
            _ => (Node::value(ty, format!("in{number}[@]"), [index]), ty, most + 1),
        };
        self.inputs[number].length = self.inputs[number].length.max(length);
        (node, loaded)
    }

    /// An element of a buffer or a tile that no other work-item is using.
    pub(super) fn own_element(&mut self, demand: Demand) -> (Node, Type) {
        let scope = demand.scope;
        if !self.tiles.is_empty() && !scope.in_helper && !scope.sharing && self.one_in(2) {
            let number = self.rng.usize(..self.tiles.len());
            return (Node::fixed(format!("tile{number}[lid]"), []), self.tiles[number]);
        }
        let number = self.reachable(self.outputs.len(), scope);
        let Output { ty, slots, index, .. } = self.outputs[number].clone();
        (Node::fixed(format!("out{number}[{index}]"), [self.below(slots, demand)]), ty)
    }

    /// An atomic whose result is used. Either no other work-item touches its place, or the order cancels out.
    pub(super) fn fetching_atomic(&mut self, scope: &Scope) -> Node {
        let demand = Demand { uniform: self.one_in(3), ..Demand::any(scope) };
        if self.one_in(2) {
            let draw = self.pick(&["atomic_inc(tickets + b)", "atomic_add(tickets + b, 1)"]);
            let text = format!("{{\nuint b = @, drawn = {draw};\natomic_add(tickets + 4 + b, drawn * drawn);\n}}\n");
            return Node::statement(text, [self.below(4, demand)]);
        }
        let call = self.pick(&["add(sums + id, v)", "xchg(sums + id, v)", "cmpxchg(sums + id, 0, v)"]);
        let (target, ty) = self.own_element(Demand::any(scope));
        let guard = self.pick(&["", "if (old & 1) "]);
        let old = self.convert(Node::fixed("old", []), Scalar::Ulong.into(), ty);
        let parts = [self.value(Scalar::Ulong.into(), demand), target, old];
        Node::statement(format!("{{\nulong v = @, old = atom_{call};\n{guard}@ = @;\n}}\n"), parts)
    }

    pub(super) fn atomic(&mut self, scope: &Scope) -> Node {
        let (kind, demand) =
            (self.rng.usize(..self.atomics.len()), Demand { uniform: self.one_in(3), ..Demand::any(scope) });
        let operand = Demand { uniform: self.one_in(3), ..demand };
        let (operation, first) = (self.atomics[kind], kind as u32 * self.counters);
        let (text, count) = match self.rng.u32(..12) {
            0..=5 if self.has_bins && !scope.sharing => ("atomic_add(&bins[@], @);\n".into(), BINS),
            6 if operation == "add" => {
                let exchange = format!("(seen = atomic_cmpxchg(counters + {first} + b, old, old + v)) != old");
                (format!("for (uint b = @, v = @, old = 0, seen; {exchange};) old = seen;\n"), self.counters)
            }
            // Sums of such small whole numbers are exact in any order.
            7 => {
                let sum = self.pick(&[
                    "as_float(old) + v",
                    "v + as_float(old)",
                    "as_float(old) - v",
                    "fmax(as_float(old), v)",
                ]);
                let place = if sum.starts_with("fmax") { "11" } else { "8 + b" };
                let exchange = format!("atomic_cmpxchg(tickets + {place}, old, as_uint({sum}))");
                let repeat = match self.one_in(2) {
                    true => format!("do old = ((volatile global uint *)tickets)[{place}]; while ({exchange} != old);"),
                    false => format!("uint seen = 0;\ndo old = seen, seen = {exchange}; while (seen != old);"),
                };
                (format!("{{\nuint b = @, old;\nfloat v = (@) & 3;\n{repeat}\n}}\n"), 3)
            }
            _ => (format!("atomic_{operation}(&counters[{first} + @], @);\n"), self.counters),
        };
        Node::statement(text, [self.below(count, demand), self.value(Scalar::Uint.into(), operand)])
    }
}
