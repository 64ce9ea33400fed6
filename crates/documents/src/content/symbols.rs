//! Fonts that show other signs than their letters: `m` in Symbol is `μ`.

/// Adobe's Symbol encoding, from 0x20 to 0x7e and from 0xa0 to 0xe5.
const SYMBOL: [&str; 2] = [
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑",
];
/// Those that carry meaning in forms. The rest are ornaments.
const WINGDINGS: [(&[u8], char); 6] = [
    (b"\xfe\xfdx", '☒'),
    (b"\xa8oqp", '☐'),
    (b"\xfc", '✓'),
    (b"\xfb", '✗'),
    (b"\xe0\xe8", '→'),
    (b" ", ' '),
];
const WINGDINGS_2: [(&[u8], char); 5] =
    [(b"QRST", '☒'), (b"\xa3*", '☐'), (b"P", '✓'), (b"O", '✗'), (b" ", ' ')];

/// `text` as it looks in `font`. Files keep such a font's letters as they are, or from U+F000 on.
pub(crate) fn as_seen(text: &str, font: &str) -> String {
    let among = |signs: &[(&[u8], char)], code: u8| {
        signs.iter().find(|sign| sign.0.contains(&code)).map_or('•', |sign| sign.1)
    };
    let font = font.trim_matches(['\'', ' ']).to_lowercase();
    // OpenDocument numbers the variants of a font: Symbol1, Symbol2.
    let font = if font.ends_with(" 2") { &font } else { font.trim_end_matches(char::is_numeric) };
    let seen = |letter: char| {
        let code = u8::try_from(u32::from(letter) & !0xf000)
            .ok()
            .filter(|&code| code >= b' ' && matches!(u32::from(letter) >> 8, 0 | 0xf0))?;
        match font {
            "symbol" if code < 0x80 => SYMBOL[0].chars().nth(usize::from(code - 0x20)),
            "symbol" => SYMBOL[1].chars().nth(code.checked_sub(0xa0)?.into()),
            "wingdings" => Some(among(&WINGDINGS, code)),
            "wingdings 2" => Some(among(&WINGDINGS_2, code)),
            _ => None,
        }
    };
    text.chars().map(|letter| seen(letter).unwrap_or(letter)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_dose_in_symbol_is_not_a_thousand_times_larger() {
        assert_eq!(super::as_seen("m\u{f0a3}\u{f02d}\u{b0}\u{e5}~", "Symbol"), "μ≤−°∑∼");
        assert_eq!(super::as_seen("m", "Arial"), "m");
    }
}
