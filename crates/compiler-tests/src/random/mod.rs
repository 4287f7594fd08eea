//! Random kernel tests whose results OpenCL defines.
//!
//! Every expression has a value whatever its operands are, every index is in bounds, every loop ends, and work-items
//! share memory only between barriers or through atomics that commute. All of that stays true when any part is
//! replaced by a simpler one of its kind, which is how a failing test shrinks.

mod expressions;
mod indices;
mod memory;
mod statements;
mod tree;
mod types;
mod walks;

use fastrand::Rng;

use self::memory::{Input, Output};
use self::statements::{Helper, Jump};
pub use self::tree::Node;
use self::types::Type;
use crate::number::Scalar;

const LONG_ATOMICS: &str = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";

/// A function without effects.
const SCRAMBLE: &str =
    "__attribute__((noinline)) uint scramble(uint x) {\nwhile (x % 4) x = x / 2 * 3 / 2;\nreturn x * 7;\n}\n";

/// A variable, or a part of one.
#[derive(Clone)]
struct Place {
    text: String,
    ty: Type,
    /// Present if it is an array of `ty`.
    length: Option<u32>,
    /// The same throughout the work-group.
    uniform: bool,
    writable: bool,
}

/// What code at one point may use.
#[derive(Clone, Default)]
struct Scope {
    places: Vec<Place>,
    /// Variables of the type `Record`.
    records: Vec<String>,
    /// The counters of the loops around, each with a value that it stays below.
    counters: Vec<(String, u32)>,
    jumps: Vec<Jump>,
    /// Perhaps only a part of the work-group gets here.
    divergent: bool,
    /// Between barriers, where all of local memory may be read and none written.
    sharing: bool,
    in_helper: bool,
    depth: u32,
}

struct Generator {
    rng: Rng,
    global: [u32; 3],
    local: [u32; 3],
    offset: [u32; 3],
    /// The value of the argument `small`.
    small: u32,
    uses_groups: bool,
    /// Work-items of a group wait for each other. Groups of those that do not can be dissolved.
    waits: bool,
    /// OpenCL C 3.0, with collectives and groups of unequal size.
    modern: bool,
    /// Keeps to what every implementation must compute alike.
    portable: bool,
    /// The types that this kernel mostly uses.
    palette: Vec<Type>,
    record: Vec<Place>,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    tiles: Vec<Type>,
    has_bins: bool,
    /// Atomic operations, each with so many counters of its own, since only updates of one kind commute.
    atomics: Vec<&'static str>,
    counters: u32,
    /// The element and the length of a constant table.
    table: (Type, u32),
    helpers: Vec<Helper>,
    /// How likely each kind of statement is. Some are left out of each kernel, so that the others get to combine.
    weights: Vec<u32>,
    statements_left: u32,
    jumps_made: u32,
    names: u32,
}

/// Whether the test for `seed` gives the same results on any implementation.
pub fn is_portable(seed: u64) -> bool {
    seed.is_multiple_of(2)
}

/// The test for `seed`.
pub fn generate(seed: u64) -> Node {
    let mut rng = Rng::with_seed(seed);
    let uses_groups = rng.u32(..5) < 3;
    let mut generator = Generator {
        global: [1; 3],
        local: [1; 3],
        offset: [0; 3],
        small: rng.u32(..6),
        uses_groups,
        waits: uses_groups && rng.u32(..5) > 0,
        modern: rng.u32(..3) == 0,
        portable: is_portable(seed),
        palette: Vec::new(),
        record: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        tiles: Vec::new(),
        has_bins: false,
        atomics: Vec::new(),
        counters: 0,
        table: (Scalar::Int.into(), 1),
        helpers: Vec::new(),
        weights: Vec::new(),
        statements_left: 0,
        jumps_made: 0,
        names: 0,
        rng,
    };
    generator.test(seed)
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn pick_where<T: Clone>(&mut self, choices: &[T], allowed: impl Fn(&T) -> bool) -> Option<T> {
        self.rng.choice(choices.iter().filter(|choice| allowed(choice)).collect::<Vec<_>>()).cloned()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn items(&self) -> u32 {
        self.global.iter().product()
    }

    /// Chooses the index space. Gives its line in the test.
    fn launch(&mut self) -> String {
        let dims = self.pick(&[1, 1, 1, 2, 2, 3]);
        let dissolves = self.uses_groups && !self.waits && !self.one_in(3);
        for dim in 0..dims {
            let (sizes, most): (&[u32], u32) = match (dims, dim) {
                _ if dissolves => (&[1, 2, 3], [40, 6, 3][dim]),
                (1, _) if self.one_in(12) => (&[1, 64, 100, 128], 700),
                (1, _) => (&[1, 2, 3, 4, 7, 8, 12, 16, 24, 32, 33, 64, 70], 150),
                (2, 0) => (&[1, 2, 4, 5, 8, 16, 19, 32, 64], 70),
                (2, _) => (&[1, 2, 3, 4, 8], 9),
                (_, 0) => (&[1, 2, 4, 8, 9], 18),
                _ => (&[1, 2, 3], 4),
            };
            self.local[dim] = self.pick(sizes);
            self.global[dim] = self.local[dim] * self.rng.u32(1..=most / self.local[dim]);
            if self.modern && self.one_in(2) {
                self.global[dim] += self.rng.u32(..self.local[dim].min(5));
            }
            self.offset[dim] =
                if self.one_in(if dissolves { 2 } else { 5 }) { self.pick(&[1, 5, 16, 250, 65_530]) } else { 0 };
        }
        let list = |sizes: [u32; 3]| sizes.map(|size| size.to_string())[..dims].join("x");
        format!("// launch: global {}, local {}, offset {}\n", list(self.global), list(self.local), list(self.offset))
    }

    /// The declarations that every function starts with.
    fn ids(&mut self) -> Node {
        let ty = self.pick(&["int", "int", "uint", "size_t", "long"]);
        let mut lines = Vec::new();
        for (dim, (id, size)) in [("gx", "w"), ("gy", "h"), ("gz", "d")].into_iter().enumerate() {
            let value = match (self.offset[dim], self.rng.u32(..4)) {
                (_, 0) if self.uses_groups && self.global[dim].is_multiple_of(self.local[dim]) => {
                    format!("get_group_id({dim}) * get_local_size({dim}) + get_local_id({dim})")
                }
                (0, _) => format!("get_global_id({dim})"),
                (offset, 1) => format!("get_global_id({dim}) - {offset}"),
                _ => format!("get_global_id({dim}) - get_global_offset({dim})"),
            };
            let extent = if self.one_in(3) { self.global[dim].to_string() } else { format!("get_global_size({dim})") };
            lines.extend([format!("{ty} {id} = {value};\n"), format!("{ty} {size} = {extent};\n")]);
        }
        let linear = match self.global {
            [_, 1, 1] => "gx",
            [_, _, 1] => "gy * w + gx",
            _ => "(gz * h + gy) * w + gx",
        };
        lines.extend([format!("{ty} id = {linear};\n"), format!("{ty} n = w * h * d;\n")]);
        if self.uses_groups {
            let (lid, size) = match self.local {
                [_, 1, 1] => ("get_local_id(0)", "get_local_size(0)"),
                _ => (
                    "(get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0)",
                    "get_local_size(0) * get_local_size(1) * get_local_size(2)",
                ),
            };
            lines.extend([format!("{ty} lid = {lid};\n"), format!("{ty} ls = {size};\n")]);
        }
        Node::sequence(lines.into_iter().map(|line| Node::declaration(line, [])).collect())
    }

    fn test(&mut self, seed: u64) -> Node {
        let launch = self.launch();
        self.choose_types();
        self.choose_memory();
        self.choose_statements();
        let mut functions =
            vec![Node::declaration(self.record_declaration(), []), self.table(), Node::declaration(SCRAMBLE, [])];
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let ids = self.ids();
            functions.push(self.helper(ids));
        }

        let mut scope = Scope::default();
        let uniform = |text: &str, ty| Place { text: text.into(), ty, length: None, uniform: true, writable: false };
        scope.places.extend([uniform("small", Scalar::Int.into()), uniform("large", Scalar::Uint.into())]);
        scope.places.push(uniform("pair", Type { scalar: Scalar::Short, width: 2 }));
        scope.jumps.push(Jump { text: "return".into(), together: self.waits });
        let mut body = vec![self.ids(), self.local_memory(&scope)];
        // The interpreter's time is the product of both.
        self.statements_left = self.pick(&[1, 2, 4, 8, 15, 25]).min(3000 / self.items());
        body.extend((0..self.rng.u32(2..6)).map(|_| self.declaration(&mut scope)));
        while self.statements_left > 0 {
            body.push(self.statement(&mut scope));
        }
        body.push(self.checksum(&scope));

        let (small, large) = (self.small, self.rng.u32(..));
        let math = if !self.portable && self.one_in(4) {
            "-cl-fast-relaxed-math"
        } else {
            "-cl-fp32-correctly-rounded-divide-sqrt"
        };
        let (givens, parameters) = self.buffers();
        let header = format!(
            "// Random kernel {seed}.\n// options: -cl-std=CL{} {math}\n{launch}\
             // given: small = {small}; large = {large}; pair = 3 -700\n{givens}{}",
            if self.modern { "3.0" } else { "1.2" },
            if self.portable {
                "#pragma OPENCL FP_CONTRACT OFF\n"
            } else {
                "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            },
        );
        let text = format!(
            "{header}{LONG_ATOMICS}@kernel void test(int small, uint large, short2 pair, {parameters}) {{\n@}}\n"
        );
        Node::fixed(text, [Node::sequence(functions), Node::sequence(body)])
    }

    /// Makes every variable count towards the results.
    fn checksum(&mut self, scope: &Scope) -> Node {
        let mut lines = Vec::new();
        if self.uses_groups && !self.waits {
            lines.push(Node::statement("sum = get_group_id(0) * 1000 + lid;\n", []));
        }
        for place in scope.places.iter().filter(|place| place.writable) {
            let elements: Vec<String> = match place.length {
                Some(length) => (0..length).map(|index| format!("{}[{index}]", place.text)).collect(),
                None => vec![place.text.clone()],
            };
            for element in elements.iter().flat_map(|element| place.ty.components(element)) {
                let bits = match place.ty.scalar {
                    float if float.is_float() => {
                        format!("(isnan({element}) ? 1 : as_{}({element}))", float.integer(false))
                    }
                    _ => element,
                };
                lines.push(Node::statement(format!("sum = sum * 31 + {bits};\n"), []));
            }
        }
        Node::statement("ulong sum = 0;\n@sums[id] ^= sum;\n", [Node::sequence(lines)])
    }
}
