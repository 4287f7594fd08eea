//! Rearranges elements between their order in memory and their order by lane.

use weft_ir::{BinaryOp, CastOp, IntCond, Op, Type, Value};

use super::output::{ANY, Output};

impl Output<'_> {
    /// The vector whose lanes are the `source(lane)`th elements of all `vectors` laid end to end, or [`ANY`].
    pub(super) fn pick(&mut self, vectors: &[Value], source: impl Fn(u64) -> u64) -> Value {
        let lanes = self.ty(vectors[0]).lanes;
        let width = u64::from(lanes);
        let mut needed: Vec<u64> =
            (0..width).map(&source).filter(|&from| from != ANY).map(|from| from / width).collect();
        needed.sort_unstable();
        needed.dedup();
        let (mut result, first) = (vectors[needed[0] as usize], needed[0]);
        if needed.len() == 1 {
            let from = |lane| if source(lane) == ANY { lane } else { source(lane) % width };
            let in_place = (0..width).all(|lane| from(lane) == lane);
            return if in_place { result } else { self.shuffle(result, result, lanes, from) };
        }
        for (round, &next) in needed[1..].iter().enumerate() {
            result = self.shuffle(result, vectors[next as usize], lanes, |lane| match source(lane) / width {
                from if from == next => width + source(lane) % width,
                from if from > next => ANY,
                from if from == first && round == 0 => source(lane) % width,
                _ => lane,
            });
        }
        result
    }

    /// A vector with more lanes, whose first are those of `value`.
    pub(super) fn resized(&mut self, value: Value, lanes: u16) -> Value {
        match self.ty(value).lanes {
            1 => self.splat(value, lanes),
            given if given == lanes => value,
            given => self.shuffle(value, value, lanes, |lane| if lane < given.into() { lane } else { ANY }),
        }
    }

    /// The lanes of any vector that an `i32` vector or scalar names.
    pub(super) fn permute(&mut self, vector: Value, lanes: Value) -> Value {
        let ty = self.ty(vector);
        let bits = match ty.is_bool() {
            true => self.cast(CastOp::SExt, vector, Type::I32.with_lanes(ty.lanes)),
            false => self.cast(CastOp::Bitcast, vector, ty.as_int()),
        };
        let (whole, result) = (self.ty(bits), ty.with_lanes(self.ty(lanes).lanes));
        let found = if result.is_vector() {
            self.inst(Op::Permute, whole, &[bits, lanes])
        } else {
            let lane = self.binary_with(BinaryOp::And, lanes, i64::from(ty.lanes) - 1);
            self.extract_at(bits, lane)
        };
        if ty.is_bool() { self.icmp_with(IntCond::SLt, found, 0) } else { self.cast(CastOp::Bitcast, found, result) }
    }

    /// Joins a power of two of vectors or scalars end to end.
    pub(super) fn concatenate(&mut self, pieces: &[Value]) -> Value {
        let ty = self.ty(pieces[0]);
        if pieces.len() == 1 {
            return pieces[0];
        }
        if !ty.is_vector() {
            let empty = self.function.undef(ty.with_lanes(pieces.len() as u16));
            return (0..).zip(pieces).fold(empty, |vector, (lane, &scalar)| {
                let lane = self.int(Type::I32, lane);
                self.insert_at(vector, scalar, lane)
            });
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let (low, high) = (self.concatenate(low), self.concatenate(high));
        self.shuffle(low, high, ty.lanes * pieces.len() as u16, |lane| lane)
    }

    /// Transposes squares: of `n` vectors, the `n` by `n` elements at each multiple of `n`.
    ///
    /// With squares of at most 16 bytes, no element leaves its 128-bit lane, so every shuffle is a cheap one.
    pub(super) fn transpose(&mut self, vectors: Vec<Value>) -> Vec<Value> {
        self.zip(vectors.len() as u64, vectors)
    }

    /// Lays a power of two of `fields` out with each lane's elements together.
    pub(super) fn interleave(&mut self, fields: Vec<Value>) -> Vec<Value> {
        self.zip(self.ty(fields[0]).lanes.into(), fields)
    }

    /// Undoes [`Self::interleave`].
    pub(super) fn deinterleave(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let (lanes, half) = (self.ty(vectors[0]).lanes, vectors.len() / 2);
        for _ in 0..vectors.len().ilog2() {
            let unzip = |index: usize| {
                let (pair, odd) = (index % half * 2, (index / half) as u64);
                self.shuffle(vectors[pair], vectors[pair + 1], lanes, |lane| 2 * lane + odd)
            };
            vectors = (0..vectors.len()).map(unzip).collect();
        }
        vectors
    }

    /// Interleaves the elements of all `vectors` within each stretch of `side` lanes.
    fn zip(&mut self, side: u64, mut vectors: Vec<Value>) -> Vec<Value> {
        let (lanes, half) = (self.ty(vectors[0]).lanes, vectors.len() / 2);
        for _ in 0..vectors.len().ilog2() {
            let zip = |index: usize| {
                let start = index as u64 % 2 * side / 2;
                let source = |lane: u64| lane % 2 * u64::from(lanes) + lane / side * side + start + lane % side / 2;
                self.shuffle(vectors[index / 2], vectors[index / 2 + half], lanes, source)
            };
            vectors = (0..vectors.len()).map(zip).collect();
        }
        vectors
    }
}
