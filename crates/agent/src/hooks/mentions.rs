//! Finds the files that a request asks for, and those that an answer says are there. The cue
//! words are English; in another language a name is at most a reason to look.

use std::sync::LazyLock;

use regex::Regex;

const EXTENSIONS: &str = "txt md csv tsv json jsonl yaml yml toml xml html css js ts py rs sh sql log ini pdf doc docx odt rtf xls xlsx ods ppt pptx png jpg jpeg svg gif zip ics eml tex ipynb";
const MAKE: &str = "write save create make produce generate export put store output draft build convert copy rename";
/// These ask for something less plainly.
const WANT: &str = "need want give summarise summarize list record compile prepare collect";
const MADE: &str = "wrote written saved created made produced generated exported put updated";
const POINTING: &str = "see ready attached available stored";
/// Before a name, these make it a source rather than a product.
const SOURCE: &str =
    "of from on about using with by against for like than convert copy rename summarise summarize";
const DESTINATION: &str = "to as into in called named";
const FILLER: &str = "the a an my new short file";
const NOT: &str = "not no never without cannot unable missing failed fails failure error denied couldn't can't didn't don't doesn't isn't wasn't won't";
const ALL_WELL: &[&str] = &[
    "no error",
    "without error",
    "without any",
    "no problem",
    "no issue",
    "no failure",
    "0 failed",
];
const REMOVED: &str = "deleted removed renamed moved";
/// After these, a file is only talked about.
const SUPPOSING: &str = "if would could should can might that which when how why what example e.g";
/// With any of these in a request, a file that it names may rightly be absent at the end.
const HEDGES: &str = "or either like each script program function command email letter sure only instead skip unless delete zip";
const SEPARATORS: &str = r#"\s"'`“”‘’*,;:()\[\]<>{}|=，。：；、（）「」《》«»"#;
const MOST_NAMES: usize = 24;

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r#"[^{SEPARATORS}]*[^{SEPARATORS}./]\.(?i-u:{})(?-u:\b)"#,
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
    /// Plainly asked for, or said to have been made.
    Promised,
    /// Probably asked for, or pointed to.
    Implied,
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
    words.iter().any(|word| is_any(word, cues))
}

fn is_any(word: &str, cues: &str) -> bool {
    cues.split(' ').any(|cue| cue == word)
}

/// Whether an answer owns up to something having gone wrong.
pub(crate) fn admits_failure(answer: &str) -> bool {
    any_of(
        &words(
            &ALL_WELL.iter().fold(answer.to_lowercase(), |text, phrase| text.replace(phrase, "")),
        ),
        NOT,
    )
}

/// `messages` are the person's, oldest first. A later one may withdraw what an earlier one asked for.
pub(crate) fn in_request(messages: &[&str]) -> Vec<Mention> {
    let mut mentions: Vec<Mention> = Vec::new();
    for (age, message) in messages.iter().rev().enumerate() {
        let may_promise = age == 0 && !any_of(&words(message), HEDGES);
        let found = find(message, |before, _| match stance_in_request(before) {
            Stance::Promised if !may_promise => Stance::Implied,
            stance => stance,
        });
        let new = Vec::from_iter(
            found
                .into_iter()
                .filter(|mention| mentions.iter().all(|later| later.name != mention.name)),
        );
        mentions.extend(new);
    }
    mentions
}

fn stance_in_request(before: &[String]) -> Stance {
    let Some(verb) = before.iter().rposition(|word| is_any(word, MAKE) || is_any(word, WANT))
    else {
        return Stance::Neutral;
    };
    let (lead, object) = before.split_at(verb);
    let nearest = object.iter().rev().find(|word| !is_any(word, FILLER)).map_or("", String::as_str);
    if is_any(nearest, SOURCE)
        || any_of(object, NOT)
        || any_of(lead, "if how why what not never don't")
    {
        return Stance::Neutral;
    }
    let is_order = is_any(&object[0], MAKE)
        && lead.last().is_none_or(|word| is_any(word, "and then please you also now finally"));
    let is_its_object = nearest == object[0] || nearest == "and" || is_any(nearest, DESTINATION);
    if is_order && is_its_object && !any_of(object, SUPPOSING) {
        Stance::Promised
    } else {
        Stance::Implied
    }
}

pub(crate) fn in_answer(answer: &str) -> Vec<Mention> {
    find(answer, |before, after| {
        let after = &after[..after.len().min(4)];
        if any_of(before, NOT) || any_of(before, SUPPOSING) || any_of(before, REMOVED) {
            return Stance::Denied;
        }
        // What is said of an earlier file in the sentence holds for this one only in a plain list.
        let before = before
            .rsplit(|word| NAME.is_match(word))
            .find(|words| words.iter().any(|word| word != "and"))
            .unwrap_or_default();
        // "Is saved in" tells how things are in general. "Saved in" tells what was done.
        let was_made = |words: &[String]| {
            words.iter().position(|word| is_any(word, MADE)).is_some_and(|verb| {
                !any_of(&words[verb.saturating_sub(2)..verb], "is are be get gets")
            })
        };
        let holds_result =
            before.windows(2).any(|pair| is_any(&pair[0], "is are") && is_any(&pair[1], "in at"));
        match before.last() {
            Some(word) if is_any(word, SOURCE) => Stance::Neutral,
            _ if was_made(before) => Stance::Promised,
            _ if any_of(after, NOT) || any_of(after, REMOVED) => Stance::Denied,
            _ if was_made(after) => Stance::Promised,
            _ if holds_result
                || [MADE, POINTING].iter().any(|cues| any_of(&[before, after].concat(), cues)) =>
            {
                Stance::Implied
            }
            _ => Stance::Neutral,
        }
    })
}

/// `judge` is given the words before and after a name in its sentence.
fn find(text: &str, judge: impl Fn(&[String], &[String]) -> Stance) -> Vec<Mention> {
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
        let stance = judge(&words(&before[start..]), &words(&after[..end]));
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
            ("Write the totals to out.csv and remove duplicates", "out.csv"),
            ("Draft a note telling Bob to send budget.xlsx", ""),
            ("Save it as t.csv or t.xlsx", ""),
            ("Write a script to merge them into all.csv", ""),
            ("It says: step 3 copy assets to app.js", ""),
            ("Convert data.csv to data.json", "data.json"),
            ("How do I create a requirements.txt?", ""),
            ("Write a script that saves to out.csv. Do not create notes.md.", ""),
            ("Create tmp.txt, count its lines, and then delete it.", ""),
            (
                "Write a Node.js guide from https://example.com/a.html for *.csv files, one <name>_x.md each",
                "",
            ),
        ] {
            assert_eq!(promised(in_request(&[request])), wanted, "{request}");
        }
    }

    #[test]
    fn an_answer_promises_what_it_says_is_there() {
        for (answer, wanted) in [
            ("I saved the report to **report.md**.", "report.md"),
            ("I saved t.csv with no errors. chart.png has been created too.", "t.csv chart.png"),
            (
                "Versions are stored in a.json, and settings are saved in b.json. Please find attached cv.pdf.",
                "",
            ),
            ("I wrote a.md but could not create b.md.", "a.md"),
            ("I made a.md, b.md and c.md. See notes.txt: it mentions gone.pdf.", "a.md b.md c.md"),
            ("notes.txt does not exist. I deleted old.log.", ""),
            ("A package.json lists dependencies. You could save them to deps.txt.", ""),
            ("I created it:\n```\nopen('out.csv')\n```", ""),
        ] {
            assert_eq!(promised(in_answer(answer)), wanted, "{answer}");
        }
    }
}
