//! Each token attends to those within `REACH` on either side, in its own sequence.

use std::f32::consts::TAU;
use std::io;
use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};
use rayon::prelude::*;

use super::WIDTH;
use super::basics::{Linear, matrix, softmax};
use super::weights::Weights;

const HEAD: usize = 64;
const HEADS: usize = 14;
const KEY_HEADS: usize = 2;
pub(crate) const REACH: usize = 128;
const QUERIES_A_JOB: usize = 48;

pub(super) struct Attention {
    queries: Linear,
    keys: Linear,
    values: Linear,
    output: Linear,
    sinks: Vec<f32>,
}

/// For each position, the sine and cosine by which each pair of a head's values is turned.
pub(super) struct Turns(Vec<[(f32, f32); HEAD / 2]>);

impl Turns {
    /// YaRN: waves that are long beside the trained length are stretched, and short ones are not.
    pub(super) fn up_to(length: usize) -> Self {
        let (base, stretch, trained, pairs) = (150_000_f32, 32_f32, 4096.0, (HEAD / 2) as f32);
        let pair_making = |cycles: f32| pairs * (trained / (cycles * TAU)).ln() / base.ln();
        let (fast, slow) = (pair_making(32.0), pair_making(1.0));
        let gain = 1.0 + 0.1 * stretch.ln();
        let speeds: [f32; HEAD / 2] = std::array::from_fn(|pair| {
            let share = ((pair as f32 - fast) / (slow - fast)).clamp(0.0, 1.0);
            base.powf(-(pair as f32) / pairs) * (1.0 - share + share / stretch)
        });
        let at = |position: usize| {
            speeds
                .map(|speed| (position as f32 * speed).sin_cos())
                .map(|(sin, cos)| (sin * gain, cos * gain))
        };
        Self((0..length).map(at).collect())
    }

    fn apply(&self, mut rows: Vec<f32>, heads: usize, sequences: &[Range<usize>]) -> Vec<f32> {
        let turns = sequences.iter().flat_map(|sequence| &self.0[..sequence.len()]);
        for (row, turns) in rows.chunks_mut(heads * HEAD).zip(turns) {
            for ([x, y], (sin, cos)) in row.as_chunks_mut().0.iter_mut().zip(turns.iter().cycle()) {
                (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
            }
        }
        rows
    }
}

impl Attention {
    pub(super) fn load(weights: &Weights, name: &str) -> io::Result<Self> {
        let linear =
            |part, from, to| Linear::load(weights, &format!("{name}.{part}_proj"), from, to);
        Ok(Self {
            queries: linear("q", WIDTH, HEADS * HEAD)?,
            keys: linear("k", WIDTH, KEY_HEADS * HEAD)?,
            values: linear("v", WIDTH, KEY_HEADS * HEAD)?,
            output: linear("o", HEADS * HEAD, WIDTH)?,
            sinks: weights.whole_wide(&format!("{name}.sinks"), HEADS)?,
        })
    }

    pub(super) fn apply(
        &self,
        inputs: &[f32],
        sequences: &[Range<usize>],
        turns: &Turns,
    ) -> Vec<f32> {
        let queries = turns.apply(self.queries.apply(inputs), HEADS, sequences);
        let keys = turns.apply(self.keys.apply(inputs), KEY_HEADS, sequences);
        let values = self.values.apply(inputs);
        let jobs = Vec::from_iter(sequences.iter().flat_map(|sequence| {
            sequence.clone().step_by(QUERIES_A_JOB).map(|first| {
                let asking = first..sequence.end.min(first + QUERIES_A_JOB);
                let seen = first.saturating_sub(REACH).max(sequence.start)
                    ..sequence.end.min(asking.end + REACH);
                (asking, seen)
            })
        }));
        let mixed: Vec<_> = jobs
            .into_par_iter()
            .map(|(asking, seen)| self.mix([&queries, &keys, &values], asking, seen))
            .collect();
        self.output.apply(&mixed.concat())
    }

    fn mix(
        &self,
        [queries, keys, values]: [&[f32]; 3],
        asking: Range<usize>,
        seen: Range<usize>,
    ) -> Vec<f32> {
        let mut mixed = vec![0.0; asking.len() * HEADS * HEAD];
        let mut scores = vec![0.0; asking.len() * seen.len()];
        for (head, &sink) in self.sinks.iter().enumerate() {
            let [keys, values] = [keys, values].map(|all| {
                let column = head / (HEADS / KEY_HEADS) * HEAD;
                matrix(all, KEY_HEADS * HEAD).submatrix(seen.start, column, seen.len(), HEAD)
            });
            let queries = matrix(queries, HEADS * HEAD).submatrix(
                asking.start,
                head * HEAD,
                asking.len(),
                HEAD,
            );
            let table = MatMut::from_row_major_slice_mut(&mut scores, asking.len(), seen.len());
            matmul(
                table,
                Accum::Replace,
                queries,
                keys.transpose(),
                (HEAD as f32).sqrt().recip(),
                Par::Seq,
            );
            for (row, token) in scores.chunks_mut(seen.len()).zip(asking.clone()) {
                let first = token.saturating_sub(REACH + seen.start);
                let end = row.len().min(token + REACH + 1 - seen.start);
                row[..first].fill(0.0);
                row[end..].fill(0.0);
                softmax(&mut row[first..end], sink);
            }
            let part = MatMut::from_row_major_slice_mut(&mut mixed, asking.len(), HEADS * HEAD)
                .subcols_mut(head * HEAD, HEAD);
            matmul(part, Accum::Replace, matrix(&scores, seen.len()), values, 1.0, Par::Seq);
        }
        mixed
    }
}
