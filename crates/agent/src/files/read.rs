use std::fs;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::guard::Guard;
use super::text::Text;
use super::{Verdict, lines_in, resolve, trouble};
use crate::tokens;

const FEW_PAGES: usize = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Arguments {
    pub path: String,
    /// The first line, counted from 1.
    offset: Option<usize>,
}

impl Arguments {
    pub(crate) fn whole(path: &str) -> Self {
        Self { path: path.to_owned(), offset: None }
    }
}

pub(super) fn run(
    Arguments { path, offset }: &Arguments,
    budget: usize,
    guard: &Guard<'_>,
) -> Result<Verdict, Verdict> {
    let first = offset.unwrap_or(1).max(1);
    let page = |content: &str| {
        page(content, first, budget).map_err(|why| Verdict::Failed(format!("{path} {why}")))
    };
    if resolve(path).is_dir() {
        return Ok(Verdict::Done(page(&list(path)?)?.0, None));
    }
    let text = Text::load(path)?;
    let (shown, last) = page(&text.content)?;
    let seen = guard.lines_seen(&text.hash).and_then(|seen| {
        if seen + 1 >= first { last.map(|last| last.max(seen)) } else { Some(seen) }
    });
    let guess = text
        .guessed_encoding()
        .map(|name| format!("[Not UTF-8: read as {name}, which is a guess.]\n"));
    Ok(Verdict::Done(guess.unwrap_or_default() + &shown, Some(guard.sighting(text.hash, seen))))
}

fn list(path: &str) -> Result<String, Verdict> {
    let entries = fs::read_dir(resolve(path)).map_err(|error| trouble(path, &error))?.flatten();
    let line = |entry: fs::DirEntry| match entry.metadata() {
        Ok(status) if status.is_dir() => format!("{}/\n", entry.file_name().display()),
        Ok(status) if status.is_file() => {
            format!("{} ({})\n", entry.file_name().display(), ByteSize(status.len()).display().si())
        }
        _ => format!("{}\n", entry.file_name().display()),
    };
    let mut lines: Vec<_> = entries.map(line).collect();
    lines.sort();
    Ok(lines.concat())
}

/// Whole lines from `first` on, as many as fit, and the way to ask for more. Also gives the last of
/// those lines, unless the content ends there.
fn page(content: &str, first: usize, budget: usize) -> Result<(String, Option<usize>), String> {
    if content.is_empty() {
        return Ok(("[empty]".to_owned(), None));
    }
    // Old Mac files end their lines with a carriage return alone.
    let line_end = if content.contains('\n') { '\n' } else { '\r' };
    let total = content.split_inclusive(line_end).count();
    if first > total {
        return Err(format!("has only {}.", lines_in(&content.replace(line_end, "\n"))));
    }
    let rest = &content[content.split_inclusive(line_end).take(first - 1).map(str::len).sum()..];
    let start = tokens::prefix(rest, budget.saturating_sub(60));
    let plain = |text: &str| text.replace("\r\n", "\n").replace(line_end, "\n");
    if start.len() == rest.len() {
        return Ok((plain(rest), None));
    }
    let last = first + start.matches(line_end).count() - 1;
    let text = match start.rfind(line_end) {
        Some(end) => {
            let (next, pages) = (last + 1, rest.len() / start.len());
            let advice = if pages > FEW_PAGES {
                format!(
                    "{pages} more pages would overfill your context: search it with bash (grep -n -i WORD) instead. The next page is offset={next}."
                )
            } else {
                format!("Go on with offset={next}.")
            };
            format!("{}[Lines {first}-{last} of {total}. {advice}]", plain(&start[..=end]))
        }
        None => {
            let bytes = rest.split(line_end).next().unwrap_or(rest).len();
            format!(
                "{start}\n[The start of line {first} of {total}, which has {bytes} bytes. Use bash (cut -c, grep -o) for the rest of it.]"
            )
        }
    };
    Ok((text, Some(last)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn following_the_offsets_gives_every_line_once() {
        let mut random = fastrand::Rng::with_seed(9);
        for line_end in ["\n", "\r\n", "\r"] {
            let lines: Vec<_> = (0..400)
                .map(|number| format!("{number} {}", "word ".repeat(random.usize(..12))))
                .collect();
            let content = lines.join(line_end);
            let (mut seen, mut offset) = (String::new(), 1);
            while let Some((body, note)) =
                page(&content, offset, 200).unwrap().0.split_once("[Lines")
            {
                seen += body;
                offset =
                    note.split_once('=').unwrap().1.trim_end_matches(['.', ']']).parse().unwrap();
            }
            assert_eq!(seen + &page(&content, offset, 200).unwrap().0, lines.join("\n"));
        }
    }

    #[test]
    fn one_huge_line_and_an_offset_past_the_end_say_so() {
        assert!(page(&"word ".repeat(9000), 1, 100).unwrap().0.contains("which has 45000 bytes"));
        assert_eq!(page("a\nb\n", 3, 100).unwrap_err(), "has only 2 lines.");
    }
}
