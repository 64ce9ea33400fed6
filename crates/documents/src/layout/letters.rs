//! What kind of thing a letter or a word is.

use unicode_bidi::{BidiClass, bidi_class};

/// Of a script that is written without spaces, in square cells.
pub(crate) fn is_square(letter: char) -> bool {
    matches!(letter, '\u{2e80}'..='\u{30ff}' | '\u{3190}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{fe10}'..='\u{fe4f}' | '\u{ff01}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

pub(crate) fn runs_leftward(letter: char) -> bool {
    letter >= '\u{590}' && matches!(bidi_class(letter), BidiClass::R | BidiClass::AL)
}

pub(crate) fn is_bullet(text: &str) -> bool {
    let mut letters = text.chars();
    let is_sign = |letter| {
        "•·‣⁃∙-–—*o➢➤►✓✔❖❑→−・".contains(letter)
            || matches!(letter, '\u{25a0}'..='\u{25ff}' | '\u{e000}'..='\u{f8ff}')
    };
    letters.next().is_some_and(is_sign) && letters.next().is_none()
}

/// Such as `3.`, `(a)`, `iv)`, `[12]` or `2.1.4`.
pub(crate) fn is_list_number(text: &str) -> bool {
    let core = text.trim_start_matches(['(', '[']).trim_end_matches(['.', ')', ']']);
    let is_counted = |part: &str| (1..=3).contains(&part.len()) && part.parse::<u8>().is_ok();
    let is_lettered = core.chars().count() == 1 && core.starts_with(char::is_alphabetic)
        || core.len() <= 5 && !core.is_empty() && core.chars().all(|c| "ivxIVX".contains(c));
    let is_closed = text.ends_with(['.', ')', ']']);
    core.split('.').all(is_counted) && (is_closed || core.contains('.')) || is_lettered && is_closed
}

/// A figure with whatever signs go with one, or what stands in a table for a missing figure.
pub(crate) fn is_figure(text: &str) -> bool {
    let digits = text.chars().filter(|letter| letter.is_numeric()).count();
    let letters = text.chars().filter(|letter| letter.is_alphabetic()).count();
    match digits {
        0 => {
            letters == 0
                || ["na", "n/a", "n.a.", "n.a", "(na)", "(x)", "nd", "n.d."]
                    .iter()
                    .any(|blank| text.eq_ignore_ascii_case(blank))
        }
        _ => {
            letters == 0
                || letters <= 2 && digits >= letters && !text.starts_with(char::is_alphabetic)
        }
    }
}

/// Such as `2019`, `1999–2000` or `2006/07`.
pub(crate) fn is_year(text: &str) -> bool {
    let start = text.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default();
    (4..=5).contains(&start.len())
        && (start.starts_with("19") || start.starts_with("20"))
        && !text[start.len()..].starts_with(['.', ','])
}

/// Whether it opens with such as `Table 3` or `Fig. 2a`, in one of the commoner languages.
pub(crate) fn is_caption(text: &str) -> bool {
    const WORDS: [&str; 14] = [
        "tab", "fig", "exhibit", "chart", "graph", "gráfico", "cuadro", "quadro", "abb", "табл",
        "рис", "表", "図", "图",
    ];
    let start = text.chars().take(24).collect::<String>().to_lowercase();
    let name_ends = start.find(|letter: char| !letter.is_alphabetic()).unwrap_or(start.len());
    let number = start[name_ends..].trim_start_matches(['.', ' ']).split(' ').next();
    WORDS.iter().any(|word| start.starts_with(word))
        && number.is_some_and(|number| number.contains(char::is_numeric))
}

/// Whether it opens with a short label and a colon, as the notes under a table do.
pub(crate) fn is_labelled_note(text: &str) -> bool {
    text.split_once(':').is_some_and(|(label, note)| {
        label.len() <= 12 && label.chars().all(char::is_alphabetic) && !note.is_empty()
    })
}
