//! Estimates tokens for text that no server has counted yet. It errs high: Qwen spends a token on
//! each digit, and hashes or Base64 cost three times what prose does.

/// Costs are in eighths of a token.
const WHOLE: usize = 8;

pub fn estimate(text: &str) -> usize {
    costs(text).map(|(_, cost)| cost).sum::<usize>().div_ceil(WHOLE)
}

/// The longest start of `text` that costs at most `tokens`.
pub fn prefix(text: &str, tokens: usize) -> &str {
    let mut spent = 0;
    let mut over = costs(text).skip_while(|(_, cost)| {
        spent += cost;
        spent <= tokens.saturating_mul(WHOLE)
    });
    &text[..over.next().map_or(text.len(), |(position, _)| position)]
}

/// About the longest end of `text` that costs at most `tokens`.
pub fn suffix(text: &str, tokens: usize) -> &str {
    // No token is longer than this, so the rest need not be looked at.
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(tokens * WHOLE * 4))..];
    &text[prefix(text, (estimate(text) + 4).saturating_sub(tokens)).len()..]
}

/// `text` within about `tokens`, with `gap` in place of its middle if it has to be cut.
pub fn ends(text: &str, tokens: usize, gap: impl FnOnce() -> String) -> String {
    if prefix(text, tokens).len() == text.len() {
        return text.to_owned();
    }
    let gap = gap();
    let half = tokens.saturating_sub(estimate(&gap) + 2) / 2;
    format!("{}{gap}{}", prefix(text, half), suffix(text, half))
}

fn costs(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let (mut previous, mut run, mut consonants) = ('\n', 0, 0);
    text.char_indices().map(move |(position, letter)| {
        run = if letter == previous { run + 1 } else { 0 };
        consonants = if letter.is_ascii_alphabetic() && !"aeiouyAEIOUY".contains(letter) {
            consonants + 1
        } else {
            0
        };
        let cost = match letter {
            '0'..='9' => WHOLE,
            ' ' => {
                usize::from(previous.is_ascii_digit()) * 6
                    + if run == 1 { WHOLE } else { usize::from(run > 1) }
            }
            'a'..='z' | 'A'..='Z' if !previous.is_ascii_alphabetic() => WHOLE,
            'A'..='Z' if previous.is_ascii_lowercase() => WHOLE + 2,
            'a'..='z' | 'A'..='Z' if consonants > 2 => 7,
            'A'..='Z' => 4,
            'a'..='z' => 1,
            _ if letter.is_ascii_control() && !letter.is_ascii_whitespace() => WHOLE,
            _ if letter.is_ascii() && run > 0 => 3,
            _ if letter.is_ascii_punctuation() && previous.is_ascii_punctuation() => 5,
            _ => [WHOLE, 6, 11, 3 * WHOLE][letter.len_utf8() - 1],
        };
        previous = letter;
        (position, cost)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_is_the_longest_that_fits() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let text: String = (0..random.usize(..80))
                .map(|_| random.choice("aebK 19\n-é語😀".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            let tokens = random.usize(..40);
            let start = prefix(&text, tokens);
            assert!(estimate(start) <= tokens);
            assert!(
                start == text
                    || estimate(&text[..text.ceil_char_boundary(start.len() + 1)]) > tokens
            );
        }
    }

    #[test]
    fn digits_cost_a_token_each_and_words_about_one() {
        assert_eq!(estimate("20270102"), 8);
        assert!((9..=14).contains(&estimate("the quick brown fox jumps over the lazy dog")));
    }
}
