use std::io::Write;

use serde_json::{Map, json};

use super::Scene;

/// Installs a network of the real shape that finds nothing, so that quick tests show what the
/// patterns, the terms and the choice of text do without it. The file is sparse.
pub fn install_blind_classifier(scene: &Scene) {
    let mut tensors = vec![
        ("score.bias".to_owned(), 33),
        ("score.weight".into(), 33 * 640),
        ("model.norm.weight".into(), 640),
    ];
    tensors.push(("model.embed_tokens.weight".into(), 200_064 * 640));
    for layer in 0..8 {
        let mut add = |name: &str, count: usize| {
            tensors.push((format!("model.layers.{layer}.{name}"), count))
        };
        for (part, from, to) in [
            ("self_attn.q_proj", 640, 896),
            ("self_attn.k_proj", 640, 128),
            ("self_attn.v_proj", 640, 128),
            ("self_attn.o_proj", 896, 640),
            ("mlp.router", 640, 128),
        ] {
            add(&format!("{part}.weight"), from * to);
            add(&format!("{part}.bias"), to);
        }
        for (part, width) in [("gate_up_proj", 1280), ("down_proj", 640)] {
            add(&format!("mlp.experts.{part}"), 128 * 640 * width);
            add(&format!("mlp.experts.{part}_bias"), 128 * width);
        }
        [
            ("input_layernorm.weight", 640),
            ("post_attention_layernorm.weight", 640),
            ("self_attn.sinks", 14),
        ]
        .into_iter()
        .for_each(|(name, count)| add(name, count));
    }
    let (mut header, mut end) = (Map::new(), 0);
    for (name, count) in tensors {
        let (kind, size) = if name.ends_with("sinks") { ("F32", 4) } else { ("BF16", 2) };
        header.insert(
            name,
            json!({"dtype": kind, "shape": [count], "data_offsets": [end, end + count * size]}),
        );
        end += count * size;
    }
    let (header, cache) = (
        json!(header).to_string(),
        scene.root.join("home/.cache/huggingface/hub/models--openai--privacy-filter"),
    );
    scene.write(cache.join("refs/main"), "0");
    let mut file =
        std::fs::File::create(scene.write(cache.join("snapshots/0/model.safetensors"), ""))
            .unwrap();
    // The first bias, for "outside", is 32.
    file.write_all(&[&header.len().to_le_bytes(), header.as_bytes(), &[0, 0x42]].concat()).unwrap();
    file.set_len((8 + header.len() + end) as u64).unwrap();
}
