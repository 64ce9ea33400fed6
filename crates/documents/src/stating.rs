//! Whether a quotation bears out the number or the date that was taken from it.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::tabular::{month, readings};

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const ORDINALS: &str = "first second third fourth fifth";
/// What a number may fairly be multiplied by, where one of these words follows it.
const UNITS: [(&str, &[f64]); 8] = [
    ("k thousand", &[1e3]),
    ("m mn million", &[1e6, 1e3]),
    ("b bn billion", &[1e9, 1e6, 1e3]),
    ("% percent per", &[0.01]),
    ("hour", &[60.0]),
    ("week", &[7.0]),
    ("month", &[30.0]),
    ("year", &[12.0, 365.0]),
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]+(?:[.,'’][0-9]+| [0-9]{3}\b)*|\p{L}+|%").expect("it is tested")
});

/// What a quotation says in figures, or in English words. Signs are not kept.
pub struct Stated {
    numbers: Vec<f64>,
    months: Vec<i8>,
}

fn spelled(word: &str) -> Option<f64> {
    let place = |words: &str| words.split_whitespace().position(|known| known == word);
    let value = place(SMALL)
        .or(place(TENS).map(|place| 20 + 10 * place))
        .or(place(ORDINALS).map(|place| place + 1));
    value.map(|value| value as f64)
}

impl Stated {
    pub fn in_quote(quote: &str) -> Self {
        let quote = String::from_iter(quote.nfkc()).to_lowercase();
        let (mut numbers, mut months) = (Vec::new(), Vec::new());
        // What the last figure may be worth, and whether it was written in words.
        let (mut last, mut is_in_words) = (Vec::<f64>::new(), false);
        for token in TOKEN.find_iter(&quote).map(|token| token.as_str()) {
            let singular = token.strip_suffix('s').unwrap_or(token);
            let unit = UNITS.iter().find(|unit| unit.0.split(' ').any(|word| word == singular));
            let so_far = last.first().copied().filter(|_| is_in_words);
            months.extend(month(token).map(|(number, _)| number));
            if token.starts_with(|first: char| first.is_ascii_digit()) {
                (last, is_in_words) = (readings(token).into_iter().flatten().collect(), false);
                // It may be a list, or a date.
                numbers.extend(token.split([',', '.', ' ']).filter_map(|part| {
                    part.parse::<f64>().ok().filter(|_| last.is_empty() || token.contains(' '))
                }));
            } else if let Some(value) = spelled(token) {
                (last, is_in_words) = (vec![so_far.unwrap_or(0.0) + value], true);
            } else if token == "hundred" {
                (last, is_in_words) = (vec![so_far.unwrap_or(1.0) * 100.0], true);
            } else if let Some((_, factors)) = unit {
                // "A month" is one.
                last.extend(last.is_empty().then_some(1.0));
                numbers
                    .extend(last.iter().flat_map(|value| factors.iter().map(move |by| value * by)));
                is_in_words = false;
            } else if token != "and" {
                is_in_words = false;
            }
            numbers.extend(&last);
        }
        Self { numbers, months }
    }

    pub fn has_number(&self, number: f64) -> bool {
        self.numbers.iter().any(|stated| (stated - number.abs()).abs() <= stated * 1e-9)
    }

    /// The year may be left to the text around the quotation.
    pub fn has_date(&self, date: Date) -> bool {
        let mut years = self.numbers.iter().filter(|number| (1900.0..2200.0).contains(*number));
        self.has_number(date.day().into())
            && (self.months.contains(&date.month()) || self.has_number(date.month().into()))
            && (self.has_number(date.year().into()) || years.next().is_none())
    }

    /// Whether each figure in some other words is one of the quotation's.
    pub fn has_figures_of(&self, text: &str) -> bool {
        let is_stated = |number: f64| {
            self.has_number(number) || self.months.iter().any(|&month| f64::from(month) == number)
        };
        TOKEN.find_iter(text).all(|token| {
            let values = Vec::from_iter(readings(token.as_str()).into_iter().flatten());
            values.is_empty() || values.into_iter().any(is_stated)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_must_be_in_the_quotation_in_figures_in_words_or_in_another_unit() {
        for (quote, stated, not) in [
            ("within 130 days", 130.0, 30.0),
            ("a fee of €1.250,50", 1250.5, 50.0),
            ("a loss of 1 200 000", -1_200_000.0, 1200.0),
            ("one hundred and twenty days", 120.0, 21.0),
            ("forty-five (45) days", 45.0, 5.0),
            ("three calendar months' notice", 90.0, 60.0),
            ("$2.5m", 2_500_000.0, 25.0),
            ("a rate of 7%", 0.07, 0.7),
            ("a year's notice", 12.0, 30.0),
        ] {
            let all = Stated::in_quote(quote);
            assert!(all.has_number(stated) && !all.has_number(not), "{quote}");
        }
        assert!(!Stated::in_quote("Notice must be given").has_number(30.0));
    }

    #[test]
    fn a_date_or_a_phrase_must_have_the_quotations_figures() {
        let has = |quote, date: &str| Stated::in_quote(quote).has_date(date.parse().unwrap());
        for quote in ["on 5 March 2027", "the 5th of March", "05.03.2027", "3/5/27", "2027年3月5日"]
        {
            assert!(has(quote, "2027-03-05") && !has(quote, "2027-03-06"), "{quote}");
        }
        assert!(!has("5 March 2026", "2027-03-05") && !has("5 March 2027", "2027-05-03"));
        let quote = Stated::in_quote("sixty days from 5 March 2027");
        assert!(quote.has_figures_of("60 days after 2027-03-05") && quote.has_figures_of("Soon"));
        assert!(!quote.has_figures_of("30 days"));
    }
}
