//! `alcove pii`, and the real classifier.

use serde_json::{Value, json};

use crate::real_engine::online;
use crate::support::{Finish, Scene, walk};

#[test]
fn bad_input_is_refused_before_any_download_and_nothing_is_scanned_without_the_model() {
    let scene = Scene::new();
    scene.write("a.pdf", "%PDF-1.7\n");
    scene.write("a.jsonl", "{\"text\": \"a\"}\n{\"words\": 1}\n");
    scene.alcove(&["pii", "a.pdf"]).exits(1).says("alcove read --all");
    scene.alcove(&["pii", "--jsonl", "a.jsonl"]).exits(1).says("line 2");
    assert_eq!(scene.alcove(&["pii", "--offline", "a.jsonl"]).exits(1).stdout, "");
}

#[test]
#[ignore = "downloads 2.8 GB"]
fn the_classifier_agrees_with_transformers_and_masks_what_is_planted() {
    let scene = Scene::new();
    scene.settings("version = 1\nconfidential = [\"Project Heron\"]\n");
    let code = "for row in rows:\n    total += float(row[\"amount\"])  # ValueError at 2026-03-01 12:30:45\n";
    let letter = "My name is Imogen Thackeray, of 14 Larch Road, Hexham. See /home/ithack/thackeray_project-heron.md.\n";
    scene.write(
        "long.txt",
        format!("{}{letter}{code}", "The total was checked again. ".repeat(511)),
    );
    online(scene.alcove(&["pii", "--yes"])).succeeds().says("openai/privacy-filter");
    let masked = scene.alcove(&["pii", "--offline", "--mask", "long.txt"]).succeeds().stdout;
    for planted in ["imogen", "thackeray", "larch", "hexham", "ithack", "heron"] {
        assert!(!masked.to_lowercase().contains(planted), "{planted}");
    }
    assert!(
        masked.ends_with(code) && masked.matches("The total was checked again.").count() == 511
    );

    scene.write("a.jsonl", "{\"text\": \"\"}\n{\"text\": \"é😀 write to zoe@example.org\"}\n");
    assert_eq!(
        scene.alcove(&["pii", "--offline", "--jsonl", "a.jsonl"]).succeeds().events(),
        [json!({"spans": []}), json!({"spans": [{"start": 12, "end": 27, "kind": "email"}]})]
    );

    let expected: Vec<Value> =
        serde_json::from_str(include_str!("../fixtures/privacy_filter.json")).unwrap();
    let weights = walk(&scene.root)
        .into_iter()
        .find(|file| file.metadata().unwrap().len() > 1 << 30)
        .unwrap();
    let texts = Vec::from_iter(expected.iter().map(|case| case["text"].as_str().unwrap()));
    let tagged =
        alcove_pii::Tagger::open(&weights).unwrap().tokens(&texts, &Default::default()).unwrap();
    for (case, tokens) in expected.iter().zip(tagged) {
        assert_eq!(case["ids"], json!(Vec::from_iter(tokens.iter().map(|token| token.id))));
        for (token, logarithm) in tokens.iter().zip(case["inside"].as_array().unwrap()) {
            let inside = token.probabilities[1..].iter().sum::<f32>().ln();
            assert!(
                (f64::from(inside) - logarithm.as_f64().unwrap()).abs() < 0.02,
                "{inside} {logarithm}"
            );
        }
    }
}
