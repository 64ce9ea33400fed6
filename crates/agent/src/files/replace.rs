//! Finds the one place that an edit means, even if the model got its white space wrong.

use std::ops::Range;

use alcove_protocol::tokens;
use regex::RegexBuilder;

/// The new content, and the line where the change starts. The error tells the model its next move.
pub(super) fn replace(content: &str, old: &str, new: &str) -> Result<(String, usize), String> {
    if old.is_empty() {
        return Err(
            "`old` is empty. Give the text to replace; to add at the end, use bash with >>."
                .to_owned(),
        );
    }
    if old == new {
        return Err("`old` and `new` are the same.".to_owned());
    }
    // The model sees every line end as \n.
    let line_end = match content.find('\n') {
        Some(end) if content[..end].ends_with('\r') => "\r\n",
        None if content.contains('\r') => "\r",
        _ => "\n",
    };
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let line_of =
        |position: usize| content[..position].matches(&line_end[line_end.len() - 1..]).count() + 1;

    let exact = old.replace('\n', line_end);
    let mut places = places_of(
        |from| content[from..].find(&exact).map(|start| from + start..from + start + exact.len()),
        content,
    );
    let is_exact = !places.is_empty();
    if !is_exact && !old.trim().is_empty() {
        let words: Vec<_> = old.split_whitespace().map(regex::escape).collect();
        // White space at an end of `old` is not part of the match, but must be there; and a word
        // must not run on. Otherwise "10\n" would match the start of 1050.
        let edge = |space: &str, letter: Option<char>, line_edge: &str| match letter {
            _ if space.contains('\n') => line_edge.to_owned(),
            _ if !space.is_empty() => r"(?:\s|^|$)".to_owned(),
            Some(letter) if letter.is_ascii_alphanumeric() => r"(?-u:\b)".to_owned(),
            _ => String::new(),
        };
        let before =
            edge(&old[..old.len() - old.trim_start().len()], old.chars().next(), r"^[ \t]*");
        let after = edge(&old[old.trim_end().len()..], old.chars().next_back(), r"[ \t]*$");
        let pattern = RegexBuilder::new(&format!("{before}({}){after}", words.join(r"\s+")))
            .multi_line(true)
            .crlf(true)
            .size_limit(1 << 28)
            .build();
        let pattern = pattern.map_err(|_| "`old` is too long.")?;
        places =
            places_of(|from| Some(pattern.captures_at(content, from)?.get(1)?.range()), content);
    }
    let place = match &places[..] {
        [place] => place.clone(),
        [] => return Err(nearest(content, &old)),
        _ => {
            let lines: Vec<_> =
                places.iter().map(|place| line_of(place.start).to_string()).collect();
            return Err(format!(
                "`old` occurs more than once, first at lines {}. Add nearby text to make it unique, or use sed for all.",
                lines.join(", ")
            ));
        }
    };
    let changes_words = !old.split_whitespace().eq(new.split_whitespace());
    let (place, mut new) = if is_exact { (place, new) } else { adapt(content, place, &old, &new) };
    // After an exact match `new` is taken as written: a tab or a space in it may be data.
    if let Some(step) = indent_step(content).filter(|_| changes_words && !is_exact)
        && indent_step(&old).is_some_and(|own| own[..1] != step[..1])
    {
        let before = content[..place.start].rsplit(['\n', '\r']).next().unwrap_or_default();
        new = reindented(&new, step, before.trim().is_empty());
    }
    let line = line_of(place.start);
    let edited =
        [&content[..place.start], &new.replace('\n', line_end), &content[place.end..]].concat();
    if edited == content {
        return Err("To change white space alone, `old` must match it exactly.".to_owned());
    }
    Ok((edited, line))
}

/// The first few places, overlapping ones too.
fn places_of(
    find_from: impl Fn(usize) -> Option<Range<usize>>,
    content: &str,
) -> Vec<Range<usize>> {
    std::iter::successors(find_from(0), |last| {
        find_from(content.ceil_char_boundary(last.start + 1))
    })
    .take(5)
    .collect()
}

/// `place` runs from the first word of `old` to its last. Fits `new` to the file's own white space.
fn adapt(content: &str, mut place: Range<usize>, old: &str, new: &str) -> (Range<usize>, String) {
    let line_start = content[..place.start].rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let starts_line = content[line_start..place.start].trim().is_empty();
    if new.trim().is_empty() && starts_line && old.ends_with('\n') {
        let rest =
            content[place.end..].split_inclusive('\n').next().filter(|rest| rest.trim().is_empty());
        return (line_start..place.end + rest.map_or(0, str::len), String::new());
    }
    if starts_line {
        place.start = line_start;
    }
    // How each of the model's indents is really written, longest first.
    let mut indents: Vec<_> = indents(old)
        .zip(indents(&content[place.clone()]))
        .skip(usize::from(!starts_line))
        .collect();
    indents.sort_by_key(|(written, _)| std::cmp::Reverse(written.len()));
    let new = if starts_line { new.trim_start_matches('\n') } else { new.trim_start() }.trim_end();
    let lines = new.split('\n').enumerate().map(|(number, line)| {
        let known = indents
            .iter()
            .find(|(written, _)| line.starts_with(written))
            .filter(|_| !line.is_empty() && (number > 0 || starts_line));
        known.map_or_else(
            || line.to_owned(),
            |(written, real)| format!("{real}{}", &line[written.len()..]),
        )
    });
    (place, lines.collect::<Vec<_>>().join("\n"))
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indents(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty()).map(indent)
}

/// One level of a text's indentation, unless it has none or mixes tabs and spaces.
fn indent_step(text: &str) -> Option<&str> {
    // One space aligns a comment's stars, and indents nothing.
    let all = || indents(text).filter(|indent| !["", " "].contains(indent));
    match (all().any(|indent| indent.contains('\t')), all().any(|indent| indent.starts_with(' '))) {
        (true, false) => Some("\t"),
        (false, true) => all().min_by_key(|indent| indent.len()),
        _ => None,
    }
}

/// With `step` for each level that was written the other way.
fn reindented(text: &str, step: &str, starts_line: bool) -> String {
    let is_by_fours = indents(text).all(|indent| indent.matches(' ').count() % 4 < 2);
    let other = match step {
        "\t" if is_by_fours => "    ",
        "\t" => "  ",
        _ => "\t",
    };
    let lines = text.split('\n').enumerate().map(|(number, line)| {
        let lead = if number > 0 || starts_line { indent(line) } else { "" };
        lead.replace(other, step) + &line[lead.len()..]
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Shows the passage that is most like `old`, going by its longest line.
fn nearest(content: &str, old: &str) -> String {
    let wanted: Vec<_> = old.trim().lines().map(str::trim).collect();
    let (offset, anchor) = wanted
        .iter()
        .enumerate()
        .max_by_key(|(_, line)| line.len())
        .map_or((0, ""), |(offset, line)| (offset, *line));
    let lines: Vec<_> = content.lines().take(200_000).collect();
    let scores = lines
        .iter()
        .map(|line| strsim::sorensen_dice(anchor, &line[..line.floor_char_boundary(2000)]))
        .enumerate()
        .rev();
    match scores.max_by(|left, right| left.1.total_cmp(&right.1)).filter(|&(_, score)| score >= 0.3)
    {
        None => {
            "`old` is not in it, nor is anything like it. Read the file, and copy `old` from it."
                .to_owned()
        }
        Some((best, _)) => {
            let first = best.saturating_sub(offset);
            let passage = lines[first..lines.len().min(first + wanted.len())].join("\n");
            format!(
                "`old` is not in it. Copy `old` from the nearest text, at line {}:\n{}",
                first + 1,
                tokens::prefix(&passage, 300)
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::replace;

    fn edited(content: &str, old: &str, new: &str) -> String {
        replace(content, old, new).unwrap().0
    }

    #[test]
    fn line_ends_stay_the_files_own() {
        assert_eq!(edited("a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz"), "x\r\ny\r\nz\r\nc\r\n");
        assert_eq!(edited("a\nb\n", "a\r\nb", "x\r\ny"), "x\ny\n");
    }

    #[test]
    fn wrong_indentation_is_forgiven_and_corrected() {
        let code = "def f():\n\tif a:\n\t\treturn 1  \n\treturn 2\n";
        assert_eq!(
            edited(code, "if a:\n    return 1\n", "if b:\n    log()\n    return 1\n"),
            "def f():\n\tif b:\n\t\tlog()\n\t\treturn 1  \n\treturn 2\n"
        );
        assert_eq!(edited("keep\n  drop  this\nkeep\n", "drop this\n", ""), "keep\nkeep\n");
        assert_eq!(
            edited("The fee is\u{a0}40 a\nmonth. Pay.", "is 40 a month.", "is 45 a month."),
            "The fee is 45 a month. Pay."
        );
    }

    #[test]
    fn a_loose_edit_takes_the_files_indents_and_an_exact_one_is_taken_as_written() {
        let (spaces, tabs) = ("def f():\n  return 1\n", "def f():\n\treturn 1\n");
        let deeper = "def f():\n  if a:\n    return 1\n";
        assert_eq!(edited(spaces, "\treturn 1", "\tif a:\n\t\treturn 1"), deeper);
        assert_eq!(edited(spaces, "  return 1", "\treturn 1"), tabs);
        let make = "ALL = a \\\n  b\nall:";
        assert_eq!(edited(make, "all:", "all:\n\tcc a"), format!("{make}\n\tcc a"));
    }

    #[test]
    fn several_places_or_none_change_nothing_and_say_where_to_look() {
        assert!(replace("x = 1\ny\nx = 1\n", "x = 1", "z").unwrap_err().contains("lines 1, 3"));
        for (content, old) in [
            ("Bob,1050\n", "Bob,10\n"),
            ("max = 100", "x = 1 "),
            ("max  = 100", "max = 1"),
            ("a 10.5\n", "a  10\n"),
        ] {
            assert!(replace(content, old, "new").is_err(), "{old}");
        }
        assert!(replace("aaa", "aa", "b").is_err());
        assert!(
            replace("one\nThe total is 41 euros.\n", "The total is 42 euros.", "x")
                .unwrap_err()
                .ends_with("line 2:\nThe total is 41 euros.")
        );
    }

    #[test]
    fn only_the_words_that_were_named_change() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..1000 {
            let mut spaced = |words: &[String]| {
                words
                    .iter()
                    .map(|word| {
                        format!(
                            "{word}{}",
                            random.choice([" ", "  ", "\n", "\t", " \n  "]).unwrap()
                        )
                    })
                    .collect::<String>()
            };
            let words: Vec<_> = (0..12).map(|number| format!("w{number}é.")).collect();
            let (content, old) = (spaced(&words), spaced(&words[4..7]).trim_end().to_owned() + " ");
            let result = edited(&content, &old, "NEW\n");
            assert_eq!(
                result.split_whitespace().collect::<Vec<_>>(),
                [&words[..4], &["NEW".to_owned()], &words[7..]].concat()
            );
            assert!(
                result.starts_with(content[..content.find("w4").unwrap()].trim_end())
                    && result.ends_with(&content[content.find("w7").unwrap()..])
            );
        }
    }
}
