//! Finds quoted words in a page, whatever became of their spaces, case and punctuation.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// A text, ready to be searched for quotations.
pub struct Quotable(String);

/// Letters and digits alone, and the signs that change a number.
fn essence(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<sup>[^<]*</sup>|</?(?:ins|del|hidden|sub|br|b|i|s|t[rdh]|table)\b[^>]*>|\]\((?:https?|mailto):[^)]*\)|\[\^\d+\]").expect("it is tested")
    });
    let letters = Vec::from_iter(MARKS.replace_all(text, "").nfkc().flat_map(char::to_lowercase));
    let is_digit = |index: usize| letters.get(index).is_some_and(char::is_ascii_digit);
    let mut essence = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.wrapping_sub(1);
        let goes_on = |index: usize, step: isize| {
            is_digit(index)
                || letters.get(index).is_some_and(|sign| ".,".contains(*sign))
                    && is_digit(index.wrapping_add_signed(step))
        };
        // Brackets keep 30 from being found in 130.
        essence.extend((is_digit(index) && !goes_on(before, -1)).then_some('('));
        let is_minus = |index: usize| {
            letters.get(index).is_some_and(|sign| "-−".contains(*sign))
                && letters.get(index.wrapping_sub(1)).is_none_or(|sign| " (".contains(*sign))
        };
        essence.extend((is_digit(index) && is_minus(before)).then_some('-'));
        essence.extend(
            (letter.is_alphanumeric()
                || ".,".contains(letter) && is_digit(before) && is_digit(index + 1))
            .then_some(letter),
        );
        essence.extend((is_digit(index) && !goes_on(index + 1, 1)).then_some(')'));
    }
    essence
}

impl Quotable {
    pub fn new(text: &str) -> Self {
        Self(essence(text))
    }

    /// An ellipsis in `quote` stands for any words, but not for a denial alone.
    pub fn has(&self, quote: &str) -> bool {
        let parts = Vec::from_iter(
            quote.replace("...", "…").split('…').map(essence).filter(|part| !part.is_empty()),
        );
        !parts.is_empty()
            && parts
                .iter()
                .try_fold(&*self.0, |rest, part| {
                    let (skipped, rest) = rest.split_once(part)?;
                    (!["not", "no", "never"].contains(&skipped)).then_some(rest)
                })
                .is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quotation_may_differ_in_form_but_not_in_a_word_or_a_figure() {
        let page = Quotable::new(
            "The **fee** is $1,500.00<sup>2</sup>, due within\n130 days; the ﬁnal “re-\nnewal” is <ins by=\"A\">void</ins>. It is not due at -3.2% in 2020-21.",
        );
        assert!(
            [
                "the fee is $1,500.00, due",
                "final \"renewal\" is void",
                "The fee ... 130 days",
                "at −3.2% in 2020–21"
            ]
            .iter()
            .all(|quote| page.has(quote))
        );
        assert!(
            ![
                "30 days",
                "fee is $1,500",
                "fee is $15,000.0",
                "130 days ... the fee",
                "the fee is not",
                "due at 3.2%",
                "It is ... due at",
                "…"
            ]
            .iter()
            .any(|quote| page.has(quote))
        );
    }
}
