//! Pages through text by its lines.

use alcove_protocol::tokens;

use super::lines_in;

const FEW_PAGES: usize = 3;

/// Whole lines from `first` on, as many as fit, and the way to ask for more. Also gives the last of
/// those lines, unless the content ends there.
pub(super) fn page(
    content: &str,
    first: usize,
    budget: usize,
) -> Result<(String, Option<usize>), String> {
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
