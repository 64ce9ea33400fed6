//! Finds the files that a request asks for, and those that an answer says are there. The cue
//! words are English; in another language a name is at most a reason to look.

use std::sync::LazyLock;

use regex::Regex;

const EXTENSIONS: &str = "txt md csv tsv json jsonl yaml yml toml xml html css js ts py rs sh sql log ini pdf doc docx odt rtf xls xlsx ods ppt pptx png jpg jpeg svg gif zip ics eml tex ipynb";
const MAKE: &str = "write save create make produce generate export put store output draft build convert copy rename";
const MADE: &str = "wrote written saved created made produced generated exported put stored updated see ready attached available";
/// Before a name, these make it a source rather than a product.
const SOURCE: &str = "of from on about using with by against for like than";
const NOT: &str = "not no never without cannot unable missing failed fails failure error denied couldn't can't didn't don't doesn't isn't wasn't won't";
const REMOVED: &str = "delete deleted remove removed rename renamed move moved";
/// After these, a file is only talked about.
const SUPPOSING: &str = "if would could should can might that which when how why what example e.g";
const MOST_NAMES: usize = 24;

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r#"[^\s"'`“”‘’*,;:()\[\]<>{{}}|=]*[^\s"'`“”‘’*,;:()\[\]<>{{}}|=./]\.(?i-u:{})(?-u:\b)"#,
        EXTENSIONS.replace(' ', "|")
    );
    Regex::new(&pattern).expect("it is a valid pattern")
});

#[derive(Debug, PartialEq)]
pub(crate) struct Mention {
    pub name: String,
    pub stance: Stance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stance {
    /// Asked for, or said to be there.
    Promised,
    /// Said not to be there, or only supposed.
    Denied,
    Neutral,
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace('’', "'");
    text.split_whitespace()
        .map(|word| word.trim_matches(|letter: char| !letter.is_alphanumeric()).to_owned())
        .filter(|word| !word.is_empty())
        .collect()
}

fn any_of(words: &[String], cues: &str) -> bool {
    words.iter().any(|word| cues.split(' ').any(|cue| cue == word))
}

/// Whether an answer owns up to something having gone wrong.
pub(crate) fn admits_failure(answer: &str) -> bool {
    any_of(&words(answer), NOT)
}

pub(crate) fn in_request(request: &str) -> Vec<Mention> {
    find(request, |before, _, later| {
        let verb = before.iter().rposition(|word| any_of(std::slice::from_ref(word), MAKE));
        let is_wanted = verb.is_some_and(|verb| {
            let (lead, object) = before.split_at(verb);
            let nearest = object
                .iter()
                .rev()
                .find(|word| !["the", "a", "an", "my", "file"].contains(&word.as_str()));
            let is_source = nearest.is_some_and(|word| {
                any_of(std::slice::from_ref(word), &format!("{SOURCE} convert copy rename"))
            });
            !is_source
                && !any_of(object, &format!("{SUPPOSING} {NOT}"))
                && !any_of(lead, "if how why what not never don't")
        });
        if is_wanted && !any_of(&words(later), REMOVED) {
            Stance::Promised
        } else {
            Stance::Neutral
        }
    })
}

pub(crate) fn in_answer(answer: &str) -> Vec<Mention> {
    find(answer, |before, after, _| {
        if any_of(&[before, after].concat(), NOT)
            || any_of(before, SUPPOSING)
            || any_of(&[before, &after[..after.len().min(3)]].concat(), REMOVED)
        {
            return Stance::Denied;
        }
        // What is said of an earlier file in the sentence holds for this one only in a plain list.
        let since_last_file = before
            .rsplit(|word| NAME.is_match(word))
            .find(|words| words.iter().any(|word| word != "and"));
        let (before, after) = (since_last_file.unwrap_or_default(), &after[..after.len().min(4)]);
        let is_source =
            before.last().is_some_and(|word| any_of(std::slice::from_ref(word), SOURCE));
        let holds_result = before
            .windows(2)
            .any(|pair| ["is", "are"].contains(&&*pair[0]) && ["in", "at"].contains(&&*pair[1]));
        if !is_source && (holds_result || any_of(&[before, after].concat(), MADE)) {
            Stance::Promised
        } else {
            Stance::Neutral
        }
    })
}

/// `judge` is given the words before and after a name in its sentence, and all the text after it.
fn find(text: &str, judge: impl Fn(&[String], &[String], &str) -> Stance) -> Vec<Mention> {
    // Most answers are spared the pattern, which takes a while to build.
    if !text.as_bytes().windows(2).any(|pair| pair[0] == b'.' && pair[1].is_ascii_alphabetic()) {
        return Vec::new();
    }
    let prose = Vec::from_iter(text.split("```").step_by(2)).join("\n");
    let mut mentions: Vec<Mention> = Vec::new();
    for found in NAME.find_iter(&prose).take(20 * MOST_NAMES) {
        let (name, before, after) =
            (found.as_str(), &prose[..found.start()], &prose[found.end()..]);
        let is_library = name.ends_with(".js") && name.starts_with(char::is_uppercase);
        let is_pattern = before.ends_with(['*', '>', '}']) && !before.ends_with("**");
        if is_library
            || is_pattern
            || name.starts_with("//")
            || name.starts_with("www.")
            || name.contains('@')
        {
            continue;
        }
        let breaks = ["\n", ". ", "; ", "? ", "! ", " but "];
        let start = breaks.iter().filter_map(|mark| before.rfind(mark)).max().unwrap_or(0);
        let end = breaks.iter().filter_map(|mark| after.find(mark)).min().unwrap_or(after.len());
        let stance = judge(&words(&before[start..]), &words(&after[..end]), after);
        match mentions.iter_mut().find(|mention| mention.name == name) {
            Some(earlier) if stance != Stance::Neutral => earlier.stance = stance,
            Some(_) => {}
            None => mentions.push(Mention { name: name.to_owned(), stance }),
        }
    }
    mentions.truncate(MOST_NAMES);
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    fn promised(mentions: Vec<Mention>) -> String {
        Vec::from_iter(
            mentions
                .into_iter()
                .filter(|mention| mention.stance == Stance::Promised)
                .map(|mention| mention.name),
        )
        .join(" ")
    }

    #[test]
    fn a_request_promises_its_products_and_not_its_sources() {
        for (request, wanted) in [
            ("Read in.csv and write the totals to `out/sum.XLSX`.", "out/sum.XLSX"),
            ("Can you make a summary of notes.txt, and save it as résumé.md?", "résumé.md"),
            ("Create a.txt and b.txt.", "a.txt b.txt"),
            ("Convert data.csv to data.json", "data.json"),
            ("How do I create a requirements.txt?", ""),
            ("Write a script that saves to out.csv. Do not create notes.md.", ""),
            ("Create tmp.txt, count its lines, and then delete it.", ""),
            (
                "Write a Node.js guide from https://example.com/a.html for *.csv files, one <name>_x.md each",
                "",
            ),
        ] {
            assert_eq!(promised(in_request(request)), wanted, "{request}");
        }
    }

    #[test]
    fn an_answer_promises_what_it_says_is_there() {
        for (answer, wanted) in [
            ("I saved the report to **report.md**.", "report.md"),
            (
                "The totals are in [the sheet](out/t.csv). chart.png is ready too.",
                "out/t.csv chart.png",
            ),
            ("I wrote a.md but could not create b.md.", "a.md"),
            (
                "I made a.md, b.md and c.md. See notes.txt: it mentions gone.pdf.",
                "a.md b.md c.md notes.txt",
            ),
            ("notes.txt does not exist. I deleted old.log.", ""),
            ("A package.json lists dependencies. You could save them to deps.txt.", ""),
            ("I created it:\n```\nopen('out.csv')\n```", ""),
        ] {
            assert_eq!(promised(in_answer(answer)), wanted, "{answer}");
        }
    }
}
