//! The small layers. Activations are flat, one row a token.

use std::io;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::WIDTH;
use super::weights::Weights;

const ROWS_A_JOB: usize = 256;

pub(super) fn matrix(values: &[f32], width: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

pub(super) struct Linear {
    weight: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    pub(super) fn load(weights: &Weights, name: &str, from: usize, to: usize) -> io::Result<Self> {
        Ok(Self {
            weight: weights.whole(&format!("{name}.weight"), from * to)?,
            bias: weights.whole(&format!("{name}.bias"), to)?,
        })
    }

    pub(super) fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let (from, to) = (self.weight.len() / self.bias.len(), self.bias.len());
        let mut outputs = self.bias.repeat(inputs.len() / from);
        let jobs =
            outputs.par_chunks_mut(ROWS_A_JOB * to).zip(inputs.par_chunks(ROWS_A_JOB * from));
        jobs.for_each(|(outputs, inputs)| {
            let outputs = MatMut::from_row_major_slice_mut(outputs, inputs.len() / from, to);
            let weight = matrix(&self.weight, from).transpose();
            matmul(outputs, Accum::Add, matrix(inputs, from), weight, 1.0, Par::Seq);
        });
        outputs
    }
}

/// By the root of the mean square.
pub(super) struct Norm(Vec<f32>);

impl Norm {
    pub(super) fn load(weights: &Weights, name: &str) -> io::Result<Self> {
        weights.whole(&format!("{name}.weight"), WIDTH).map(Self)
    }

    pub(super) fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = inputs.to_vec();
        outputs.par_chunks_mut(WIDTH).for_each(|row| {
            let mean_square = row.iter().map(|value| value * value).sum::<f32>() / WIDTH as f32;
            let scale = (mean_square + 1e-5).sqrt().recip();
            row.iter_mut().zip(&self.0).for_each(|(value, weight)| *value *= scale * weight);
        });
        outputs
    }
}

/// `sink` is one more score, whose share goes to nothing.
pub(super) fn softmax(scores: &mut [f32], sink: f32) {
    let highest = scores.iter().copied().fold(sink, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - highest).exp());
    let scale = (scores.iter().sum::<f32>() + (sink - highest).exp()).recip();
    scores.iter_mut().for_each(|score| *score *= scale);
}
