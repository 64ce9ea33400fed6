use alcove_protocol::{ChangeKind, FileChange};

const MOST_CHANGES_SHOWN: usize = 40;

/// Shows control characters instead of letting the terminal obey them. Lines and tabs stay.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\t' => shown.push(letter),
            '\r' => {}
            // The last two ranges reorder what follows them.
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => shown.extend(letter.escape_default()),
            _ => shown.push(letter),
        }
    }
    shown
}

/// At most `width` characters, on one line.
pub fn one_line(text: &str, width: usize) -> String {
    let text = text.trim();
    let start = &text
        [..text.char_indices().nth(width.saturating_add(1)).map_or(text.len(), |(end, _)| end)];
    let line = harmless(start).replace('\n', " ↵ ").replace('\t', " ");
    if line.chars().count() <= width {
        line
    } else {
        line.chars().take(width.saturating_sub(1)).chain(['…']).collect()
    }
}

/// Columns two spaces apart.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let flat = |cell: String| harmless(&cell).replace(['\n', '\t'], " ");
    let rows: Vec<Vec<_>> =
        rows.into_iter().map(|row| row.into_iter().map(flat).collect()).collect();
    let columns = 0..rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<_> = columns
        .map(|column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn change_lines(changes: &[FileChange]) -> String {
    let rows =
        changes.iter().take(MOST_CHANGES_SHOWN).map(|FileChange { path, kind }| match kind {
            ChangeKind::Created => vec!["  created".into(), path.clone()],
            ChangeKind::Modified => vec!["  modified".into(), path.clone()],
            ChangeKind::Deleted => vec!["  deleted".into(), path.clone()],
            ChangeKind::Renamed { from } => vec!["  renamed".into(), format!("{from} → {path}")],
        });
    let more = changes.len().saturating_sub(MOST_CHANGES_SHOWN);
    table(rows) + &if more > 0 { format!("  and {more} more\n") } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_control_character_gets_through() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..60)).map(|_| random.char('\0'..'\u{120}')).collect();
            assert!(
                harmless(&text)
                    .chars()
                    .all(|letter| !letter.is_control() || "\n\t".contains(letter))
            );
            let line = one_line(&text, 20);
            assert!(line.chars().count() <= 20 && !line.contains(char::is_control));
        }
    }
}
