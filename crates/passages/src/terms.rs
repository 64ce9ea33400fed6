//! The words of a text, as they are indexed and sought.

use std::borrow::Cow;

use frostem::Stemmer;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer ones are hashes and Base64.
const LONGEST_WORD: usize = 48;
/// In bytes. More tells the language no better.
const SAMPLE: usize = 4000;
pub(crate) const DEFAULT_LANGUAGE: &str = "english";

/// Of a script that is written without spaces, or whose words take endings that no stemmer knows.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

/// In lower case, and without the accents of Latin and Greek or the vowel signs of Arabic and Hebrew.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfkc().flat_map(char::to_lowercase) {
        match letter {
            'ß' => folded += "ss",
            'æ' => folded += "ae",
            'œ' => folded += "oe",
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ё' => folded.push('е'),
            'ς' => folded.push('σ'),
            'أ' | 'إ' | 'آ' => folded.push('ا'),
            '\u{591}'..='\u{5c7}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{ad}' => {}
            '\u{c0}'..='\u{3ff}' | '\u{1e00}'..='\u{1fff}' => {
                folded.extend(letter.nfd().filter(|part| !is_combining_mark(*part)))
            }
            _ => folded.push(letter),
        }
    }
    folded
}

/// `1,234.50` is one word, however it is parted, and `INV0042` is two. Unspaced text gives each
/// pair of neighbouring letters, and then its last letter.
pub(crate) fn words(text: &str) -> Vec<String> {
    let letters = Vec::from_iter(folded(text).chars());
    let (mut words, mut word) = (Vec::new(), String::new());
    for (index, &letter) in letters.iter().enumerate() {
        let next = letters.get(index + 1).copied().unwrap_or(' ');
        let is_inner_sign = ",.'".contains(letter)
            && word.ends_with(|last: char| last.is_ascii_digit())
            && next.is_ascii_digit();
        let is_wordy = (letter.is_alphanumeric()
            || !letter.is_ascii() && is_combining_mark(letter))
            && !is_unspaced(letter);
        let changes_kind = is_wordy
            && word.ends_with(|last: char| last.is_ascii_digit() != letter.is_ascii_digit());
        if (changes_kind || !is_wordy && !is_inner_sign) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if is_wordy {
            word.push(letter);
            let has_no_cents = index >= 2
                && word.len() > 2
                && matches!(letters[index - 2..=index], ['.' | ',', '0', '0'])
                && !next.is_ascii_digit();
            word.truncate(word.len() - if has_no_cents { 2 } else { 0 });
        } else if is_unspaced(letter) {
            words.push([letter, next].into_iter().filter(|letter| is_unspaced(*letter)).collect());
        }
    }
    words.push(word);
    words.retain(|word| (1..=LONGEST_WORD).contains(&word.len()));
    words
}

/// The words of a query. A run of unspaced letters may go on in the text, so its last stands alone
/// only if it is the only one.
pub(crate) fn sought(query: &str) -> Vec<String> {
    let mut words = words(query);
    words.dedup_by(|word, before| {
        word.chars().count() == 1
            && word.starts_with(is_unspaced)
            && before.chars().count() == 2
            && before.ends_with(&**word)
    });
    words
}

pub(crate) fn is_lone_letter(word: &str) -> bool {
    word.chars().count() == 1 && word.starts_with(is_unspaced)
}

/// The name of its stemmer.
pub(crate) fn language(text: &str) -> String {
    let guess = whatlang::detect(&text[..text.floor_char_boundary(SAMPLE)]);
    let likeliest = match guess.as_ref().map(whatlang::Info::script) {
        Some(whatlang::Script::Cyrillic) => "russian",
        Some(whatlang::Script::Arabic) => "arabic",
        _ => DEFAULT_LANGUAGE,
    };
    let name = guess
        .filter(|guess| guess.confidence() > 0.5)
        .map(|guess| guess.lang().eng_name().to_lowercase().replace("bokmal", "norwegian"));
    name.filter(|name| Stemmer::try_from_name(name).is_ok()).unwrap_or(likeliest.to_owned())
}

pub(crate) struct Stems(Option<Stemmer>);

impl Stems {
    pub(crate) fn of(language: &str) -> Self {
        Self(Stemmer::try_from_name(language).ok())
    }

    pub(crate) fn stem<'a>(&self, word: &'a str) -> Cow<'a, str> {
        match &self.0 {
            Some(stemmer) if word.len() > 3 && word.starts_with(char::is_alphabetic) => {
                stemmer.stem(word)
            }
            _ => word.into(),
        }
    }
}

/// The runs of capitalised words and of codes, each as its words.
pub(crate) fn names(text: &str) -> Vec<Vec<String>> {
    let is_name = |word: &str| {
        word.trim_start_matches(|sign: char| !sign.is_alphanumeric())
            .starts_with(char::is_uppercase)
    };
    let ends_name = |word: &str| {
        word.ends_with([',', ';', ':', ')', '"', '|']) || word.ends_with('.') && word.len() > 3
    };
    let mut names = Vec::new();
    for line in text.lines() {
        let parts = Vec::from_iter(line.split_whitespace());
        let runs = parts.chunk_by(|one, next| {
            is_name(one) && is_name(next) && !ends_name(one) && !next.starts_with('(')
        });
        for run in runs.filter(|run| is_name(run[0])) {
            let name = sought(run.join(" ").trim_end_matches("'s"));
            names.extend((!name.is_empty() && !names.contains(&name)).then_some(name));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_people_take_for_the_same_give_the_same_words() {
        let pairs = [
            ("Größe, CAFÉ", "grosse cafe"),
            ("INV-0042", "inv0042"),
            ("€1,234.50", "1.234,50"),
            ("ＡＢＣ ﬁle", "abc file"),
            ("Łódź", "Lodz"),
            ("$1,250,000.00", "1250000"),
        ];
        for (one, other) in pairs {
            assert_eq!(words(one), words(other));
        }
        assert_eq!(
            (words("請求書2024"), sought("請求書")),
            (
                ["請求", "求書", "書", "2024"].map(String::from).to_vec(),
                ["請求", "求書"].map(String::from).to_vec()
            )
        );
    }
}
