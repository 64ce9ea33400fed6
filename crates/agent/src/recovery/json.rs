//! Reads JSON with the slips that models make, where each has one meaning. It never completes
//! what is unfinished. JSON5 would not do: it drops the backslash from `\d`, and so changes a command.

use serde_json::Value;

pub(super) fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().or_else(|| serde_json::from_str(&mend(text)?).ok())
}

fn mend(text: &str) -> Option<String> {
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        match letter {
            '"' | '\'' => rest = mend_string(rest, letter, &mut mended)?,
            ',' if rest.trim_start().starts_with(['}', ']']) => {}
            _ if letter.is_ascii_alphabetic()
                && !mended.ends_with(|last: char| last.is_ascii_digit()) =>
            {
                let end = rest
                    .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
                    .unwrap_or(rest.len());
                let word = format!("{letter}{}", &rest[..end]);
                rest = &rest[end..];
                mended += &match word.as_str() {
                    _ if rest.trim_start().starts_with(':') => format!("\"{word}\""),
                    "True" | "False" => word.to_lowercase(),
                    "None" => "null".to_owned(),
                    _ => word,
                };
            }
            _ => mended.push(letter),
        }
    }
    Some(mended)
}

/// `text` starts after the opening quote. Returns what follows the closing one.
fn mend_string<'a>(text: &'a str, quote: char, mended: &mut String) -> Option<&'a str> {
    // Beside a backslash that stands for itself, as in `C:\data\new`, `\n` has two meanings.
    let (mut has_literal, mut has_escape) = (false, false);
    mended.push('"');
    let mut letters = text.char_indices();
    while let Some((position, letter)) = letters.next() {
        let after = &text[position + letter.len_utf8()..];
        match letter {
            _ if letter == quote => {
                mended.push('"');
                return (!(has_literal && has_escape)).then_some(after);
            }
            '"' => mended.push_str("\\\""),
            '\\' if after.starts_with('\'') && quote == '\'' => {
                mended.extend(letters.next().map(|(_, quote)| quote))
            }
            '\\' if is_escape(after) => {
                has_escape |= !after.starts_with('"');
                mended
                    .extend([letter].into_iter().chain(letters.next().map(|(_, escaped)| escaped)));
            }
            '\\' => {
                has_literal = true;
                mended.push_str("\\\\");
            }
            '\0'..='\x1f' => *mended += &format!("\\u{:04x}", u32::from(letter)),
            _ => mended.push(letter),
        }
    }
    None
}

fn is_escape(after_backslash: &str) -> bool {
    let is_unicode = after_backslash
        .strip_prefix('u')
        .and_then(|rest| rest.get(..4))
        .is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    is_unicode || after_backslash.starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't'])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn slips_with_one_meaning_are_mended() {
        assert_eq!(
            parse("{'a': 'it\\'s \"x\"', b: True, \"c\": [1e3, None,],}"),
            Some(json!({"a": "it's \"x\"", "b": true, "c": [1e3, null]}))
        );
        assert_eq!(
            parse("{\"command\": \"grep '\\d,}' f\n\tls\"}"),
            Some(json!({"command": "grep '\\d,}' f\n\tls"}))
        );
        assert_eq!(parse(r#"{"command": "echo "hi""}"#), None);
        assert_eq!(parse(r#"{"content": "C:\data\new"}"#), None);
    }

    #[test]
    fn valid_json_is_never_changed_and_a_part_of_it_is_never_completed() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..500 {
            let mut text = || {
                (0..random.usize(..9))
                    .map(|_| {
                        random
                            .choice(["'", "\"", "\\", ",}", "\n", "é", "True", "\\u", "a:"])
                            .unwrap()
                    })
                    .collect::<String>()
            };
            let value = json!({text(): text(), "n": [-1.5e-7, true, null, {"k": text()}]});
            let written = value.to_string();
            assert_eq!(serde_json::from_str::<Value>(&mend(&written).unwrap()).unwrap(), value);
            assert!(written.char_indices().all(|(end, _)| parse(&written[..end]).is_none()));
        }
    }
}
