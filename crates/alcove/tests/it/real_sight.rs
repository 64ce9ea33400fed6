//! The real Tesseract, and the real SmolVLM on the real llama-server.

use crate::reading::with_fixtures;
use crate::real_engine::online;
use crate::support::{Finish, Script, read, say, walk};

#[test]
fn tesseract_is_fetched_with_consent_and_reads_a_crooked_scan_in_its_language() {
    let scene = with_fixtures(&["scan.pdf"]);
    let script = Script::new([read("scan.pdf"), say("Done.")]);
    online(scene.run(&script)).arg("--yes").succeeds().says("Tesseract");
    for part in ["OCR (deu)", "# Rechnung", "der Bürostühle berechnen", "| Stuhl | 12 | 149,90 |"]
    {
        assert!(script.results()[0].contains(part), "{}", script.results()[0]);
    }
    scene.alcove(&["read", "--offline", "scan.pdf"]).succeeds().says("dreißig Tagen");
    scene.alcove(&["read", "scan.pdf", "--language", "xyz"]).exits(3).says("no such language");
    scene.alcove(&["ledger"]).succeeds().says("Tesseract");
}

#[test]
#[ignore = "slow: scripts/test --slow"]
fn smolvlm_reads_a_scan_that_has_no_text() {
    const MODEL: &str = "HuggingFaceTB/SmolVLM-256M-Instruct";
    let scene = with_fixtures(&["sign.pdf"]);
    scene.settings("version = 1\noffer_native_engine = false\n[toolbox]\noffer = false\n");
    online(scene.alcove(&["setup", "--yes", "--model", MODEL])).succeeds();
    // One tile of 512 pixels in place of seventeen, which is eight times as fast.
    let projector =
        walk(&scene.state).into_iter().find(|path| path.ends_with("mmproj-model.gguf")).unwrap();
    let (mut bytes, key) = (std::fs::read(&projector).unwrap(), b"clip.vision.preproc_image_size");
    let value = bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() + 4;
    bytes[value..value + 4].copy_from_slice(&512_u32.to_le_bytes());
    std::fs::write(projector, bytes).unwrap();

    let ended = scene
        .alcove(&[
            "read",
            "--offline",
            "--vision",
            "--context",
            "2048",
            "--model",
            MODEL,
            "sign.pdf",
        ])
        .ends();
    scene.alcove(&["models", "stop"]).succeeds();
    assert!(ended.code == Some(0) && ended.stdout.to_lowercase().contains("overdue"), "{ended:#?}");
}
