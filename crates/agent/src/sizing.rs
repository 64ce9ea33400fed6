//! Fits a long output into a few tokens: its head, its tail and its error lines, with repeats
//! folded. The whole goes to a file that the model can search.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

use alcove_protocol::tokens;
use bytesize::ByteSize;
use regex::bytes::Regex;

/// No result this long fits any budget, so from here on the output goes to the file alone.
const IN_MEMORY: usize = 64 << 10;
const LONGEST_LINE_BYTES: u64 = 4096;
const LONGEST_LINE_TOKENS: usize = 120;
/// Lines that are remembered from each end, and from the errors between.
const REMEMBERED: usize = 400;

static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(error|exception|traceback|\bfail(ed|ure|s)?|fatal|panic(ked)?|denied)\b")
        .expect("it is a valid pattern")
});

/// Gathers a command's output.
pub(crate) struct Spool {
    path: PathBuf,
    memory: Vec<u8>,
    file: Option<io::Result<BufWriter<File>>>,
    bytes: u64,
}

#[derive(Clone)]
struct Line {
    number: usize,
    text: Vec<u8>,
    /// How many times it stands in a row.
    count: usize,
    /// Its whole length, of which `text` may be the start.
    bytes: usize,
}

impl Spool {
    /// `path` is created only if the output does not fit.
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, memory: Vec::new(), file: None, bytes: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        match &mut self.file {
            None => self.memory.extend_from_slice(bytes),
            Some(Ok(file)) => {
                if let Err(error) = file.write_all(bytes) {
                    self.file = Some(Err(error));
                }
            }
            Some(Err(_)) => {}
        }
        if self.file.is_none() && self.memory.len() > IN_MEMORY {
            self.file = Some(self.spill());
        }
    }

    fn spill(&self) -> io::Result<BufWriter<File>> {
        let mut file = BufWriter::new(File::create(&self.path)?);
        file.write_all(&self.memory).map(|()| file)
    }

    /// The output as it is if it has at most `whole` tokens, and else in about `budget`. `shown_as` is
    /// the file's name for the model.
    pub(crate) fn finish(mut self, (budget, whole): (usize, usize), shown_as: &str) -> String {
        let text = String::from_utf8_lossy(&self.memory);
        if self.file.is_none() && tokens::estimate(&text) <= whole {
            return text.into_owned();
        }
        let saved =
            self.file.take().unwrap_or_else(|| self.spill()).and_then(|mut file| file.flush());
        let size = ByteSize(self.bytes).display().si();
        match saved.and_then(|()| {
            digest(BufReader::new(File::open(&self.path)?), budget.saturating_sub(60))
        }) {
            Ok((digest, lines)) => format!(
                "{digest}[Shortened from {lines} lines, {size}. Search the whole output with grep or sed: {shown_as}]"
            ),
            Err(error) => format!(
                "{}\n[The rest of {size} could not be saved: {error}]",
                tokens::prefix(&text, budget.saturating_sub(40))
            ),
        }
    }
}

/// The lines worth showing, and how many there are in all.
fn digest(mut source: impl BufRead, budget: usize) -> io::Result<(String, usize)> {
    let (mut head, mut tail, mut errors) =
        (Vec::new(), VecDeque::<Line>::new(), Vec::<Line>::new());
    let mut text = Vec::new();
    let mut number = 0;
    while (&mut source).take(LONGEST_LINE_BYTES).read_until(b'\n', &mut text)? > 0 {
        let bytes =
            text.len() + if text.ends_with(b"\n") { 0 } else { source.skip_until(b'\n')? };
        number += 1;
        match tail.back_mut() {
            Some(last) if last.text == text => last.count += 1,
            _ => {
                let line = Line { number, text: text.clone(), count: 1, bytes };
                if errors.len() < REMEMBERED
                    && ERROR_LINE.is_match(&text)
                    && !errors.iter().any(|seen| alike(&seen.text, &text))
                {
                    errors.push(line.clone());
                }
                let leaving = if tail.len() == REMEMBERED { tail.pop_front() } else { None };
                head.extend(leaving.filter(|_| head.len() < REMEMBERED));
                tail.push_back(line);
            }
        }
        text.clear();
    }

    let ends: Vec<_> = head.into_iter().chain(tail).collect();
    let mut chosen = std::collections::BTreeMap::new();
    let mut spent = 0;
    let mut choose = |lines: &mut dyn Iterator<Item = &Line>, share: usize, overhead: usize| {
        for line in lines {
            if chosen.get(&line.number).is_some_and(|&(count, _)| count >= line.count) {
                continue;
            }
            let shown = line.shown();
            let cost = tokens::estimate(&shown) + overhead;
            if spent + cost > budget * share / 100 {
                break;
            }
            spent += cost;
            chosen.insert(line.number, (line.count, shown));
        }
    };
    // An error line may need a marker for the gap before it.
    choose(&mut errors.iter(), 30, 24);
    choose(&mut ends.iter(), 60, 0);
    choose(&mut ends.iter().rev(), 95, 0);

    let mut digest = String::new();
    let mut next = 1;
    for (first, (count, shown)) in chosen.into_iter().chain([(number + 1, (0, String::new()))]) {
        if first > next {
            digest += &format!("[lines {next}-{} left out]\n", first - 1);
        }
        digest += &shown;
        next = first + count;
    }
    Ok((digest, number))
}

/// The same but for their numbers.
fn alike(left: &[u8], right: &[u8]) -> bool {
    left.iter()
        .filter(|byte| !byte.is_ascii_digit())
        .eq(right.iter().filter(|byte| !byte.is_ascii_digit()))
}

impl Line {
    fn shown(&self) -> String {
        let text = String::from_utf8_lossy(&self.text);
        // What a terminal would show of a progress bar.
        let text = text.trim_end_matches(['\n', '\r']).rsplit('\r').next().unwrap_or_default();
        // To cut a line that nearly fits saves little, and may lose its point.
        let is_long = tokens::estimate(text) > LONGEST_LINE_TOKENS * 3 / 2;
        let start = if is_long { tokens::prefix(text, LONGEST_LINE_TOKENS) } else { text };
        let cut = if start.len() < text.len() || self.bytes > self.text.len() {
            format!(" [a line of {} bytes, cut]", self.bytes)
        } else {
            String::new()
        };
        let repeats =
            if self.count > 1 { format!(" [{} times]", self.count) } else { String::new() };
        format!("{start}{cut}{repeats}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sized(output: &[u8], budget: usize) -> (String, Option<Vec<u8>>) {
        let folder = tempfile::tempdir().unwrap();
        let mut spool = Spool::new(folder.path().join("out"));
        output.chunks(5000).for_each(|chunk| spool.push(chunk));
        (spool.finish((budget, budget), "OUT"), std::fs::read(folder.path().join("out")).ok())
    }

    #[test]
    fn what_fits_is_left_exactly_as_it_is() {
        assert_eq!(sized(b"a\na\na\r\n", 100), ("a\na\na\r\n".into(), None));
    }

    #[test]
    fn the_ends_and_a_buried_error_survive_and_repeats_fold() {
        let rows = |range: std::ops::Range<u32>| {
            range.map(|number| format!("row {number}\n")).collect::<String>()
        };
        let output = format!(
            "{}{}KeyError: 'total'\n{}",
            "same\n".repeat(900),
            rows(0..9000),
            rows(9000..20000)
        );
        let (shown, saved) = sized(output.as_bytes(), 600);
        assert!(shown.starts_with("same [900 times]\nrow 0\n"), "{shown}");
        assert!(
            shown.contains("-9900 left out]\nKeyError: 'total'\n[lines 9902-")
                && shown.contains("row 19999\n[Shortened from 20901 lines"),
            "{shown}"
        );
        assert_eq!(saved.unwrap(), output.as_bytes());
    }

    #[test]
    fn any_output_stays_within_its_budget_and_nothing_is_lost() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..150 {
            let pieces: [&[u8]; 8] =
                [b"\n", b"error ", b"word ", b"1234", b"\xff", "語".as_bytes(), b"\r", b"\0"];
            let pieces: Vec<_> =
                pieces.into_iter().filter(|_| random.bool()).chain([&b"x"[..]]).collect();
            let output: Vec<u8> = (0..random.usize(..30_000))
                .flat_map(|_| random.choice(&pieces).unwrap().to_vec())
                .collect();
            let budget = random.usize(400..2000);
            let (shown, saved) = sized(&output, budget);
            assert!(
                tokens::estimate(&shown) <= budget + 20,
                "{} > {budget}",
                tokens::estimate(&shown)
            );
            assert!(
                saved.map_or(shown == String::from_utf8_lossy(&output), |saved| saved == output)
            );
        }
    }
}
