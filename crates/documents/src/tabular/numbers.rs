//! Numbers as people write them.

const CURRENCIES: &str = "$€£¥₹₩₽%";

/// What some text is worth with a decimal point, and with a decimal comma.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Number {
    pub values: [Option<f64>; 2],
    /// For each of the two, the sign between its thousands.
    pub grouping: [Option<char>; 2],
    /// It has more around it than a parser of numbers takes, such as a currency.
    pub is_dressed: bool,
    /// It begins with a zero or is very long, so that as a number it would change.
    pub is_code: bool,
}

pub(super) fn parse(text: &str) -> Option<Number> {
    let is_dress = |sign: char| CURRENCIES.contains(sign) || sign.is_whitespace();
    let (mut core, mut is_negative) = (text, false);
    if !text.starts_with(|first: char| first.is_ascii_digit())
        || !text.ends_with(|last: char| last.is_ascii_digit())
    {
        let bare = text.trim_matches(is_dress);
        let signed = bare
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .or_else(|| bare.strip_prefix(['-', '−']).or(bare.strip_suffix('-')));
        is_negative = signed.is_some();
        core = without_currency_code(signed.or(bare.strip_prefix('+')).unwrap_or(bare))
            .trim_matches(is_dress);
    }
    let digits = core.bytes().filter(u8::is_ascii_digit).count();
    if digits == 0 || core.len() > 40 {
        return None;
    }
    let mut number = Number {
        is_dressed: core != text.trim_start_matches(['-', '+']),
        is_code: digits == core.len() && (digits > 15 || digits > 1 && core.starts_with('0')),
        ..Number::default()
    };
    for (index, decimal) in ['.', ','].into_iter().enumerate() {
        let read = if index == 1 && digits == core.len() {
            number.values[0].map(|value| (value.abs(), None))
        } else {
            read(core, decimal)
        };
        number.values[index] = read.map(|(value, _)| if is_negative { -value } else { value });
        number.grouping[index] = read.and_then(|(_, grouping)| grouping);
    }
    // The parser of pandas takes only an ASCII sign between thousands.
    number.is_dressed |= !core.is_ascii();
    (number.values != [None, None]).then_some(number)
}

/// Its value with a decimal point, and with a decimal comma.
pub(crate) fn readings(text: &str) -> [Option<f64>; 2] {
    parse(text).unwrap_or_default().values
}

/// Such as `EUR 12` or `12 USD`. `INV 12` is no amount, so only the commoner codes count.
fn without_currency_code(text: &str) -> &str {
    let codes =
        ["USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN", "INR", "CNY"];
    codes
        .iter()
        .find_map(|code| text.strip_prefix(code).or(text.strip_suffix(code)))
        .unwrap_or(text)
}

fn read(text: &str, decimal: char) -> Option<(f64, Option<char>)> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let Some(sign) =
        whole.chars().find(|sign| !sign.is_ascii_digit()).filter(|sign| !"eE".contains(*sign))
    else {
        let value: f64 =
            if decimal == '.' { text.parse() } else { text.replace(',', ".").parse() }.ok()?;
        return value.is_finite().then_some((value, None));
    };
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (first, rest) = whole.split_once(sign).filter(|_| ".,'’ \u{a0}\u{202f}".contains(sign))?;
    // India groups by twos, above the last three.
    let is_grouped = rest.rsplit(sign).enumerate().all(|(index, group)| {
        is_digits(group) && (group.len() == 3 || index > 0 && group.len() == 2 && sign == ',')
    });
    let is_sound = is_grouped
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_digits(fraction);
    is_sound.then(|| {
        Some((format!("{}.{fraction}", whole.replace(sign, "")).parse().ok()?, Some(sign)))
    })?
}

/// To the 15 digits that spreadsheets keep, so that 0.1 + 0.2 is 0.3.
pub(crate) fn plain(number: f64) -> String {
    let shortest = number.to_string();
    match shortest.len() {
        ..=15 => shortest,
        _ if number.fract() == 0.0 && number.abs() < 1e21 => shortest,
        _ => format!("{number:.14e}").parse::<f64>().map_or(shortest, |rounded| {
            if (1e-9..1e21).contains(&rounded.abs()) {
                rounded.to_string()
            } else {
                format!("{rounded:e}")
            }
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_amount_reads_back_in_each_way_of_writing_it() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let digits = random.u32(3..12);
            let cents = random.i64(-10_i64.pow(digits)..10_i64.pow(digits));
            let whole = (cents.abs() / 100).to_string();
            let groups = Vec::from_iter(
                whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()),
            );
            let (index, decimal, grouping) = random
                .choice([
                    (0, ".", ""),
                    (0, ".", ","),
                    (0, ".", "'"),
                    (1, ",", "."),
                    (1, ",", "\u{a0}"),
                ])
                .unwrap();
            let bare = format!("{}{decimal}{:02}", groups.join(grouping), cents.abs() % 100);
            let dressed = random
                .choice([
                    bare.clone(),
                    format!("${bare}"),
                    format!("{bare} €"),
                    format!("EUR {bare}"),
                ])
                .unwrap();
            let text = if cents < 0 {
                random
                    .choice([format!("-{dressed}"), format!("({dressed})"), format!("{dressed}-")])
                    .unwrap()
            } else {
                dressed
            };
            assert_eq!(parse(&text).unwrap().values[index], Some(cents as f64 / 100.0), "{text}");
        }
    }

    #[test]
    fn what_only_looks_like_a_number_is_none() {
        assert_eq!(
            ["1.2.3", "2024-01-02", "12 34", "INV 12", "-", "inf", "1e999", "10.0.0.1"].map(parse),
            [None; 8]
        );
        assert_eq!(parse("1,234").unwrap().values, [Some(1234.0), Some(1.234)]);
        assert!(parse("00123").unwrap().is_code);
        assert_eq!(plain(0.1 + 0.2), "0.3");
    }
}
