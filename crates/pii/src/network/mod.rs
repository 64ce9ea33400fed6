//! `openai/privacy-filter`: tokens in, and for each the probability of every label out.

mod attention;
mod basics;
mod experts;
mod weights;

use std::io;
use std::path::Path;

use rayon::prelude::*;

pub(crate) use attention::REACH;
use attention::{Attention, Turns};
use basics::{Linear, Norm, softmax};
use experts::Experts;
use weights::{Buffers, Stored, Weights};

const WIDTH: usize = 640;
const LAYERS: usize = 8;
const VOCABULARY: usize = 200_064;
/// Outside, and then for each kind: its beginning, inside, end, and a single token.
pub(crate) const LABELS: usize = 33;

pub(crate) struct Network {
    weights: Weights,
    embeddings: Stored,
    layers: Vec<Layer>,
    norm: Norm,
    scores: Linear,
}

struct Layer {
    before_attention: Norm,
    attention: Attention,
    before_experts: Norm,
    experts: Experts,
}

impl Network {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let weights = Weights::open(path)?;
        let layer = |number: usize| {
            let name = |part: &str| format!("model.layers.{number}.{part}");
            Ok(Layer {
                before_attention: Norm::load(&weights, &name("input_layernorm"))?,
                attention: Attention::load(&weights, &name("self_attn"))?,
                before_experts: Norm::load(&weights, &name("post_attention_layernorm"))?,
                experts: Experts::load(&weights, &name("mlp"))?,
            })
        };
        Ok(Self {
            embeddings: weights.stored("model.embed_tokens.weight", VOCABULARY, WIDTH)?,
            layers: (0..LAYERS).into_par_iter().map(layer).collect::<io::Result<_>>()?,
            norm: Norm::load(&weights, "model.norm")?,
            scores: Linear::load(&weights, "score", WIDTH, LABELS)?,
            weights,
        })
    }

    /// One row for each token of each sequence. No sequence sees another.
    pub(crate) fn label(&self, batch: &[&[u32]]) -> io::Result<Vec<[f32; LABELS]>> {
        let (mut state, mut sequences, mut buffers) = (Vec::new(), Vec::new(), Buffers::default());
        for tokens in batch {
            sequences.push(state.len() / WIDTH..state.len() / WIDTH + tokens.len());
            for &token in *tokens {
                state.extend(self.weights.rows(
                    self.embeddings,
                    token as usize,
                    1,
                    &mut buffers,
                )?);
            }
        }
        let turns = Turns::up_to(batch.iter().map(|tokens| tokens.len()).max().unwrap_or(0));
        for layer in &self.layers {
            let mixed =
                layer.attention.apply(&layer.before_attention.apply(&state), &sequences, &turns);
            state.iter_mut().zip(mixed).for_each(|(sum, value)| *sum += value);
            layer.experts.apply(&self.weights, &layer.before_experts.apply(&state), &mut state)?;
        }
        let mut rows = self.scores.apply(&self.norm.apply(&state)).as_chunks().0.to_vec();
        rows.iter_mut().for_each(|row| softmax(row, f32::NEG_INFINITY));
        Ok(rows)
    }
}
