//! Has Tesseract read a scan, the right way up and in its own language.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use alcove_protocol::{Context, Problem, Result};
use image::GrayImage;

use super::ink::{self, Ink};
use super::unturned;
use crate::layout::{Marks, Rect, Turns, median, runs_leftward};

/// Of Tesseract's confidence, from 0 to 100.
const CLEAR: f32 = 80.0;
const ILLEGIBLE: f32 = 45.0;
/// The layout's tolerances are in points, so a scan is scaled to text of a usual size.
const USUAL_TEXT_SIZE: f32 = 10.0;

/// Tesseract's names for scripts, with a language to try each in.
const SCRIPTS: [(&str, &str); 17] = [
    ("Arabic", "ara"),
    ("Armenian", "hye"),
    ("Bengali", "ben"),
    ("Cyrillic", "rus"),
    ("Devanagari", "hin"),
    ("Georgian", "kat"),
    ("Greek", "ell"),
    ("Han", "chi_sim+chi_tra+jpn"),
    ("Hangul", "kor"),
    ("Hebrew", "heb"),
    ("Hiragana", "jpn"),
    ("Japanese", "jpn"),
    ("Katakana", "jpn"),
    ("Korean", "kor"),
    ("Tamil", "tam"),
    ("Telugu", "tel"),
    ("Thai", "tha"),
];

pub(super) struct Reading {
    pub marks: Marks,
    pub language: String,
    /// The figures that it was unsure of.
    pub doubtful: Vec<String>,
    text: String,
    confidence: f32,
}

/// One row of Tesseract's table.
struct Found<'a> {
    line: [&'a str; 3],
    bounds: Rect,
    confidence: f32,
    text: &'a str,
}

impl Reading {
    pub(super) fn is_clear(&self) -> bool {
        self.confidence >= CLEAR
    }

    fn or_better(self, other: Self) -> Self {
        let worth = |reading: &Self| {
            reading.confidence * (reading.text.chars().count().min(40) as f32).sqrt()
        };
        if worth(&other) > worth(&self) { other } else { self }
    }
}

pub(super) fn read(program: &Path, picture: GrayImage, language: Option<&str>) -> Result<Reading> {
    let attempt = |turns: Turns, language: &str| {
        recognise(program, unturned(picture.clone(), turns), language)
    };
    let mut turns = Ink::of(&picture).tilt();
    let mut best = attempt(turns, language.unwrap_or("eng"))?;
    if !best.is_clear() && !best.text.is_empty() {
        let (seen, script) = orientation(program, &picture).unwrap_or((turns + 2, None));
        let language = language.or(script).unwrap_or("eng");
        for other in [seen, seen + 2]
            .into_iter()
            .filter(|&other| other % 4 != turns || language != best.language)
            .collect::<Vec<_>>()
        {
            let (reading, before) = (attempt(other, language)?, best.confidence);
            best = best.or_better(reading);
            turns = if best.confidence == before { turns } else { other };
            if best.is_clear() {
                break;
            }
        }
    }
    let own = whatlang::detect(&best.text).filter(|guess| guess.confidence() > 0.4).map(|guess| {
        match guess.lang().code() {
            "cmn" => "chi_sim+chi_tra",
            "nob" => "nor",
            "pes" => "fas",
            code => code,
        }
    });
    if let Some(own) = own.filter(|own| language.is_none() && *own != best.language) {
        // A language's own model knows its accents, which a close score does not show.
        best = attempt(turns, own)
            .ok()
            .filter(|reading| reading.confidence > best.confidence - 2.0)
            .unwrap_or(best);
    }
    match best.confidence {
        _ if best.text.is_empty() => {
            Err(Problem::new("it is a picture in which OCR finds no text")
                .hint("Only a model with vision can say what it shows."))
        }
        ..ILLEGIBLE => Err(Problem::new("it is a picture whose text OCR cannot make out")
            .hint("A model with vision may read it, or OCR if told the language.")),
        _ => Ok(best),
    }
}

#[allow(clippy::disallowed_methods, reason = "this process is in the sandbox, and so is its child")]
fn run(program: &Path, picture: &GrayImage, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    // Pages are read side by side, which scales better than Tesseract's own threads.
    command.args(["stdin", "stdout", "--dpi", "300"]).args(arguments).env("OMP_THREAD_LIMIT", "1");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("Tesseract cannot be started")?;
    if let Some(mut input) = child.stdin.take() {
        // If it ends before it has read this, its own words say why.
        let _ = write!(input, "P5\n{} {}\n255\n", picture.width(), picture.height())
            .and_then(|()| input.write_all(picture));
    }
    let output = child.wait_with_output().context("Tesseract failed")?;
    match String::from_utf8_lossy(&output.stderr) {
        _ if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        said if said.contains("Failed loading language") => {
            Err(Problem::new("Tesseract has no such language")
                .hint("Name one such as eng, deu, jpn or fra+eng."))
        }
        said => {
            Err(Problem::new(format!("Tesseract failed: {}", crate::wording::shorten(&said, 200))))
        }
    }
}

fn orientation(program: &Path, picture: &GrayImage) -> Option<(Turns, Option<&'static str>)> {
    let report = run(program, picture, &["--psm", "0", "-c", "min_characters_to_try=10"]).ok()?;
    let value = |key: &str| report.lines().find_map(|line| line.strip_prefix(key));
    let language =
        SCRIPTS.iter().find(|script| Some(script.0) == value("Script: ")).map(|script| script.1);
    Some(((value("Orientation in degrees: ")?.parse::<u16>().ok()? / 90) as Turns, language))
}

fn recognise(program: &Path, picture: GrayImage, language: &str) -> Result<Reading> {
    let mut picture = ink::straightened(picture);
    let mut rules = ink::take_rules(&mut picture);
    let table =
        run(program, &picture, &["-l", language, "--psm", "6", "-c", "tessedit_create_tsv=1"])?;
    let mut words = Vec::from_iter(table.lines().filter_map(parse));
    // What is left of a rule is read as a bar, a bracket or a 1.
    let is_remnant = |word: &mut Found<'_>| {
        let is_on = |rule: &Rect| {
            rule.height() > rule.width()
                && rule.grown(0.2 * word.bounds.height()).holds(word.bounds.centre())
        };
        word.text == "|"
            || word.text.len() == 1
                && (rules.iter().any(is_on)
                    || word.bounds.width() < 0.12 * word.bounds.height() && word.confidence < CLEAR)
    };
    let remnants = Vec::from_iter(words.extract_if(.., is_remnant).map(|word| word.bounds));
    rules.extend(remnants);
    let letters = |word: &Found<'_>| word.text.chars().count() as f32;
    let confidence = words.iter().map(|word| word.confidence * letters(word)).sum::<f32>()
        / words.iter().map(letters).sum::<f32>().max(1.0);
    let usual = median(words.iter().map(size)).unwrap_or(USUAL_TEXT_SIZE);
    let scaled = |bounds: Rect| {
        let scale = USUAL_TEXT_SIZE / usual;
        Rect::between(
            (bounds.left * scale, bounds.top * scale),
            (bounds.right * scale, bounds.bottom * scale),
        )
    };
    let page = scaled(Rect::between((0.0, 0.0), (picture.width() as f32, picture.height() as f32)));
    let mut marks =
        Marks { page, strokes: rules.into_iter().map(scaled).collect(), ..Marks::default() };
    for run in words.chunk_by(|one, next| {
        one.line == next.line
            && (next.bounds.left - one.bounds.right)
                .abs()
                .min((one.bounds.left - next.bounds.right).abs())
                < 1.5 * usual
    }) {
        let size = median(run.iter().map(size))
            .filter(|size| {
                (size / usual - 1.0).abs() > 0.25 && run.iter().map(letters).sum::<f32>() > 3.0
            })
            .unwrap_or(usual);
        let bottom = median(run.iter().map(|word| word.bounds.bottom - descent(word.text) * size))
            .unwrap_or_default();
        for word in run {
            let seen = if word.text.contains(runs_leftward) {
                word.text.chars().rev().collect()
            } else {
                word.text.to_owned()
            };
            // Ink is narrower than the letters' own widths.
            marks.write(
                &seen,
                scaled(Rect {
                    top: bottom - size,
                    bottom,
                    left: word.bounds.left - 0.03 * size,
                    right: word.bounds.right + 0.03 * size,
                }),
            );
        }
    }
    let text = Vec::from_iter(words.iter().map(|word| word.text)).join(" ");
    let doubtful = words
        .iter()
        .filter(|word| word.confidence < CLEAR && word.text.contains(char::is_numeric))
        .map(|word| word.text.to_owned())
        .collect();
    Ok(Reading { doubtful, marks, language: language.to_owned(), text, confidence })
}

fn parse(row: &str) -> Option<Found<'_>> {
    let ["5", _, block, paragraph, line, _, left, top, width, height, confidence, text] =
        *Vec::from_iter(row.split('\t'))
    else {
        return None;
    };
    let [left, top, width, height, confidence] =
        [left, top, width, height, confidence].map(|number| number.parse().unwrap_or(0.0));
    let bounds = Rect { left, top, right: left + width, bottom: top + height };
    let is_speck = confidence < 30.0 && !text.contains(char::is_alphanumeric);
    (!text.trim().is_empty() && !is_speck).then_some(Found {
        line: [block, paragraph, line],
        bounds,
        confidence,
        text: text.trim(),
    })
}

/// How far the word hangs below its baseline, as a share of the font's size.
fn descent(text: &str) -> f32 {
    match text {
        _ if text.contains(['g', 'j', 'p', 'q', 'y', '(', ')', '[', ']', 'Q']) => 0.21,
        _ if text.contains([',', ';', '$']) => 0.12,
        _ => 0.0,
    }
}

/// The font's size, from the height of the word's ink.
fn size(word: &Found<'_>) -> f32 {
    let is_short = word.text.chars().all(|letter| "acegmnopqrsuvwxyz.,:;".contains(letter));
    word.bounds.height().max(1.0) / (if is_short { 0.5 } else { 0.72 } + descent(word.text))
}
