//! Each token goes to four of a layer's experts. Tokens are grouped by expert, so that a batch reads
//! each expert's weights once.

use std::io;

use rayon::prelude::*;

use super::WIDTH;
use super::basics::{Linear, matrix, softmax};
use super::weights::{Buffers, Stored, Weights};

const EXPERTS: usize = 128;
const CHOSEN: usize = 4;
const LIMIT: f32 = 7.0;

pub(super) struct Experts {
    router: Linear,
    up: Stage,
    down: Stage,
}

/// One matrix and one bias for each expert.
struct Stage {
    matrices: Stored,
    biases: Stored,
}

impl Stage {
    fn load(weights: &Weights, name: &str, width: usize) -> io::Result<Self> {
        Ok(Self {
            matrices: weights.stored(name, EXPERTS * WIDTH, width)?,
            biases: weights.stored(&format!("{name}_bias"), EXPERTS, width)?,
        })
    }

    fn apply(
        &self,
        weights: &Weights,
        expert: usize,
        inputs: &[f32],
        buffers: &mut Buffers,
    ) -> io::Result<Vec<f32>> {
        let mut sums = weights.rows(self.biases, expert, 1, buffers)?.repeat(inputs.len() / WIDTH);
        weights.multiply(
            matrix(inputs, WIDTH),
            (self.matrices, expert * WIDTH),
            &mut sums,
            buffers,
        )?;
        Ok(sums)
    }
}

fn gated(row: &[f32]) -> impl Iterator<Item = f32> {
    row[..WIDTH].iter().zip(&row[WIDTH..]).map(|(gate, value)| {
        let gate = gate.min(LIMIT);
        (value.clamp(-LIMIT, LIMIT) + 1.0) * gate / (1.0 + (-1.702 * gate).exp())
    })
}

impl Experts {
    pub(super) fn load(weights: &Weights, name: &str) -> io::Result<Self> {
        Ok(Self {
            router: Linear::load(weights, &format!("{name}.router"), WIDTH, EXPERTS)?,
            up: Stage::load(weights, &format!("{name}.experts.gate_up_proj"), 2 * WIDTH)?,
            down: Stage::load(weights, &format!("{name}.experts.down_proj"), WIDTH)?,
        })
    }

    /// For each expert, its tokens and its share of each.
    fn route(&self, inputs: &[f32]) -> Vec<Vec<(usize, f32)>> {
        let mut groups = vec![Vec::new(); EXPERTS];
        for (token, scores) in self.router.apply(inputs).chunks(EXPERTS).enumerate() {
            let mut order: [usize; EXPERTS] = std::array::from_fn(|expert| expert);
            order.select_nth_unstable_by(CHOSEN, |&one, &other| {
                scores[other].total_cmp(&scores[one])
            });
            let mut shares: [f32; CHOSEN] = std::array::from_fn(|rank| scores[order[rank]]);
            softmax(&mut shares, f32::NEG_INFINITY);
            order
                .iter()
                .zip(shares)
                .for_each(|(&expert, share)| groups[expert].push((token, share)));
        }
        groups
    }

    /// Adds their outputs to `state`.
    pub(super) fn apply(
        &self,
        weights: &Weights,
        inputs: &[f32],
        state: &mut [f32],
    ) -> io::Result<()> {
        let groups = self.route(inputs);
        let work = |buffers: &mut Buffers, (expert, group): (usize, &Vec<(usize, f32)>)| {
            if group.is_empty() {
                return Ok(Vec::new());
            }
            let rows =
                Vec::from_iter(group.iter().map(|(token, _)| &inputs[token * WIDTH..][..WIDTH]));
            let raised = self.up.apply(weights, expert, &rows.concat(), buffers)?;
            let mut passed = Vec::with_capacity(raised.len() / 2);
            raised.chunks(2 * WIDTH).for_each(|row| passed.extend(gated(row)));
            self.down.apply(weights, expert, &passed, buffers)
        };
        let outputs: io::Result<Vec<_>> =
            groups.par_iter().enumerate().map_init(Buffers::default, work).collect();
        for (group, rows) in groups.iter().zip(outputs?) {
            for (&(token, share), row) in group.iter().zip(rows.chunks(WIDTH)) {
                let sums = state[token * WIDTH..].iter_mut();
                sums.zip(row).for_each(|(sum, value)| *sum += share * value);
            }
        }
        Ok(())
    }
}
