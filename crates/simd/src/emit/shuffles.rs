//! Rearranges elements between their order in memory and their order by lane.

use weft_ir::Value;

use super::output::{ANY, Output};

impl Output<'_> {
    /// The vector whose lanes are the `source(lane)`th elements of all `vectors` laid end to end.
    pub(super) fn pick(&mut self, vectors: &[Value], source: impl Fn(u64) -> u64) -> Value {
        let lanes = self.ty(vectors[0]).lanes;
        let width = u64::from(lanes);
        let mut needed: Vec<u64> = (0..width).map(|lane| source(lane) / width).collect();
        needed.sort_unstable();
        needed.dedup();
        let (mut result, first) = (vectors[needed[0] as usize], needed[0]);
        if needed.len() == 1 {
            return self.shuffle(result, result, lanes, |lane| source(lane) % width);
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

    /// Joins a power of two of vectors or scalars end to end.
    pub(super) fn concatenate(&mut self, pieces: &[Value]) -> Value {
        let ty = self.ty(pieces[0]);
        if pieces.len() == 1 {
            return pieces[0];
        }
        if !ty.is_vector() {
            let empty = self.function.undef(ty.with_lanes(pieces.len() as u16));
            return (0..).zip(pieces).fold(empty, |vector, (lane, &scalar)| {
                let lane = self.int(weft_ir::Type::I32, lane);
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
    pub(super) fn transpose(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let lanes = self.ty(vectors[0]).lanes;
        let (side, half) = (vectors.len() as u64, vectors.len() / 2);
        for _ in 0..side.ilog2() {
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
