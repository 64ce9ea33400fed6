//! What all the values of one column have in common.

use foldhash::HashMap;
use jiff::civil::Date;
use unicode_normalization::UnicodeNormalization;

use super::dates::{self, Shape};
use super::numbers::{self, plain};
use super::quoted;
use crate::wording::{listed, shorten};

/// Values are told apart until there are this many.
const MOST_DISTINCT: usize = 2000;
const FEW: usize = 8;
/// What pandas takes for a missing value, and what people also write for one.
pub(super) const KNOWN_BLANKS: [&str; 10] =
    ["NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "#N/A", "<NA>"];
pub(super) const OTHER_BLANKS: [&str; 9] = ["-", "--", "–", "—", "?", ".", "n.a.", "na", "k.A."];

#[derive(Default)]
pub(super) struct Column {
    filled: usize,
    /// With a decimal point, and with a decimal comma.
    numbers: [Tally<f64>; 2],
    sums: [Sum; 2],
    grouping: [Option<char>; 2],
    /// A number that reads differently in the two.
    two_faced: Option<String>,
    dressed: Option<String>,
    is_code: bool,
    /// With the day first, and with the month first.
    dates: [Tally<Date>; 2],
    date_shapes: Vec<Shape>,
    two_faced_date: Option<String>,
    /// The first few values that are not numbers, and that are not dates.
    misfits: [Vec<String>; 2],
    blank_signs: Vec<&'static str>,
    blanks_spelled: usize,
    is_padded: bool,
    multiline: usize,
    distinct: HashMap<Box<str>, usize>,
}

struct Tally<T> {
    count: usize,
    range: Option<(T, T)>,
}

/// Keeps what each addition rounds away, so that a million amounts add up to the cent.
#[derive(Default)]
struct Sum {
    total: f64,
    lost: f64,
}

/// What a column turns out to be.
#[derive(Clone, Default)]
pub(super) struct Finding {
    pub kind: &'static str,
    pub values: String,
    pub blanks: usize,
    pub is_code: bool,
    pub is_dressed: bool,
    /// The file gives some values as strings, which pandas leaves so.
    pub is_quoted: bool,
    /// Some values are not of its kind.
    pub has_misfits: bool,
    /// The decimal sign and the sign between thousands, where its numbers have them.
    pub signs: Option<(char, Option<char>)>,
    pub date_format: Option<String>,
    pub is_day_first: bool,
    pub is_zoned: bool,
    /// Signs of a missing value that pandas must be told.
    pub blank_signs: Vec<&'static str>,
    pub cautions: Vec<String>,
}

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self { count: 0, range: None }
    }
}

impl<T: Copy + PartialOrd> Tally<T> {
    fn add(&mut self, value: T) {
        self.count += 1;
        let (least, most) = self.range.unwrap_or((value, value));
        self.range = Some((
            if value < least { value } else { least },
            if value > most { value } else { most },
        ));
    }

    fn spelled(&self, spell: impl Fn(T) -> String) -> String {
        self.range
            .map(|(least, most)| {
                if least == most {
                    spell(least)
                } else {
                    format!("{} to {}", spell(least), spell(most))
                }
            })
            .unwrap_or_default()
    }
}

impl Sum {
    fn add(&mut self, value: f64) {
        let total = self.total + value;
        self.lost += if self.total.abs() >= value.abs() {
            self.total - total + value
        } else {
            value - total + self.total
        };
        self.total = total;
    }
}

impl Column {
    pub(super) fn add(&mut self, raw: &str) {
        let text = raw.trim();
        if text.is_empty() {
            return;
        }
        self.filled += 1;
        self.multiline += usize::from(text.len() > 30 && text.contains('\n'));
        self.is_padded |= text.len() != raw.len();
        if self.distinct.len() < MOST_DISTINCT {
            let key = &text[..text.floor_char_boundary(200)];
            match self.distinct.get_mut(key) {
                Some(count) => *count += 1,
                None => drop(self.distinct.insert(key.into(), 1)),
            }
        }
        if let Some(sign) =
            KNOWN_BLANKS.iter().chain(&OTHER_BLANKS).find(|sign| text.len() <= 4 && **sign == text)
        {
            self.blanks_spelled += 1;
            return self.blank_signs.extend((!self.blank_signs.contains(sign)).then_some(sign));
        }
        let has_digit = text.len() <= 48 && text.bytes().any(|byte| byte.is_ascii_digit());
        let is_number = has_digit && self.add_number(text);
        let is_date = has_digit && !is_number && self.add_date(text);
        for (misfits, fits) in self.misfits.iter_mut().zip([is_number, is_date]) {
            if !fits && misfits.len() < 3 && !misfits.iter().any(|known| known == text) {
                misfits.push(text.to_owned());
            }
        }
    }

    fn add_number(&mut self, text: &str) -> bool {
        let Some(number) = numbers::parse(text) else { return false };
        for (index, value) in
            number.values.into_iter().enumerate().filter_map(|(index, value)| Some((index, value?)))
        {
            self.numbers[index].add(value);
            self.sums[index].add(value);
            self.grouping[index] = self.grouping[index].or(number.grouping[index]);
        }
        if number.values[0] != number.values[1] {
            self.two_faced.get_or_insert_with(|| text.to_owned());
        }
        if number.is_dressed {
            self.dressed.get_or_insert_with(|| text.to_owned());
        }
        self.is_code |= number.is_code;
        true
    }

    fn add_date(&mut self, text: &str) -> bool {
        let Some(day) = dates::parse(text) else { return false };
        self.dates
            .iter_mut()
            .zip(day.readings)
            .for_each(|(tally, reading)| reading.into_iter().for_each(|date| tally.add(date)));
        if day.readings[0] != day.readings[1] {
            self.two_faced_date.get_or_insert_with(|| text.to_owned());
        }
        if self.date_shapes.len() < 4 && !self.date_shapes.contains(&day.shape) {
            self.date_shapes.push(day.shape);
        }
        true
    }

    pub(super) fn is_empty(&self) -> bool {
        self.filled == 0
    }

    fn is_mostly(&self, count: usize) -> bool {
        count > 0 && count * 5 >= (self.filled - self.blanks_spelled) * 4
    }

    /// 0 for a decimal point and 1 for a comma, if its own values decide.
    pub(super) fn decimal_sign(&self) -> Option<usize> {
        let [point, comma] = [0, 1].map(|index| self.numbers[index].count);
        (point != comma && self.is_mostly(point.max(comma))).then_some(usize::from(comma > point))
    }

    /// 0 for the day first and 1 for the month, if its own values decide.
    pub(super) fn date_order(&self) -> Option<usize> {
        let [day, month] = [0, 1].map(|index| self.dates[index].count);
        (day != month).then_some(usize::from(month > day))
    }

    /// `decimal_sign` and `date_order` are what the rest of the file suggests.
    pub(super) fn finding(
        &self,
        name: &str,
        rows: usize,
        decimal_sign: Option<usize>,
        date_order: Option<usize>,
    ) -> Finding {
        let blanks = rows.saturating_sub(self.filled);
        let typed = Finding {
            blanks: blanks + self.blanks_spelled,
            blank_signs: self
                .blank_signs
                .iter()
                .copied()
                .filter(|sign| OTHER_BLANKS.contains(sign))
                .collect(),
            ..Finding::default()
        };
        let (decimal_sign, date_order) =
            (self.decimal_sign().or(decimal_sign), self.date_order().or(date_order));
        match self.is_mostly(self.numbers[decimal_sign.unwrap_or(0)].count) {
            true if !self.is_code => self.as_numbers(name, decimal_sign, typed),
            _ if self.is_mostly(self.dates[date_order.unwrap_or(0)].count) => {
                self.as_dates(date_order, typed)
            }
            is_code => self.as_text(Finding { blanks, is_code, ..Finding::default() }),
        }
    }

    fn misfit_caution(&self, index: usize, fitting: usize, what: &str) -> Option<String> {
        let count = self.filled - self.blanks_spelled - fitting;
        let examples =
            Vec::from_iter(self.misfits[index].iter().map(|text| quoted(&shorten(text, 24))))
                .join(", ");
        let examples = if examples.is_empty() {
            "written another way".to_owned()
        } else {
            format!("such as {examples}")
        };
        (count > 0).then(|| format!("{count} not read as {what}, {examples}"))
    }

    fn as_numbers(&self, name: &str, decimal_sign: Option<usize>, mut finding: Finding) -> Finding {
        let index = decimal_sign.unwrap_or(0);
        let Sum { total, lost } = self.sums[index];
        finding.kind = "number";
        finding.values = format!(
            "{}, sum {}",
            self.numbers[index].spelled(plain),
            plain(format!("{:.9}", total + lost).parse().unwrap_or(total))
        );
        finding.signs = (self.two_faced.is_some() || self.grouping[index].is_some())
            .then_some((['.', ','][index], self.grouping[index]));
        finding.cautions.extend(self.misfit_caution(0, self.numbers[index].count, "numbers"));
        (finding.has_misfits, finding.is_dressed) =
            (!finding.cautions.is_empty(), self.dressed.is_some());
        if ["date", "datum", "fecha"].iter().any(|word| name.to_lowercase().contains(word)) {
            let lies_in = |from, to| {
                self.numbers[index].range.is_some_and(|(least, most)| least > from && most < to)
            };
            finding.cautions.extend(
                lies_in(2e4, 6e4)
                    .then(|| "probably Excel's dates: days since 1899-12-30".to_owned()),
            );
            finding
                .cautions
                .extend(lies_in(1.9e7, 2.1e7).then(|| "probably dates: %Y%m%d".to_owned()));
        }
        finding
            .cautions
            .extend(self.dressed.as_ref().map(|text| format!("written like {}", quoted(text))));
        if let Some(text) = self.two_faced.as_ref().filter(|_| decimal_sign.is_none()) {
            finding.cautions.push(format!("{text} is ambiguous: read with a decimal point, but the file may use a decimal comma"));
        }
        finding
    }

    fn as_dates(&self, date_order: Option<usize>, mut finding: Finding) -> Finding {
        let index = date_order.unwrap_or(0);
        let range = |index: usize| self.dates[index].spelled(|date| date.to_string());
        finding.kind = "date";
        finding.values = range(index);
        finding.cautions.extend(self.misfit_caution(1, self.dates[index].count, "dates"));
        finding.has_misfits = !finding.cautions.is_empty();
        if let Some(text) = self.two_faced_date.as_ref().filter(|_| date_order.is_none()) {
            finding.values =
                format!("{} if the day is first, {} if the month is", range(0), range(1));
            finding.cautions.push(format!("{text} is ambiguous: nothing in the file says whether the day or the month is first"));
        } else if self.date_shapes.iter().any(|shape| shape.has_foreign_month()) {
            finding.cautions.push("its months are not in English, so it loads as text".to_owned());
        } else {
            let formats = Vec::from_iter(self.date_shapes.iter().map(|shape| shape.format(index)));
            finding.date_format = formats[0]
                .clone()
                .filter(|_| formats.iter().all(|format| *format == formats[0]))
                .or(Some("mixed".to_owned()));
            finding.is_zoned = self.date_shapes.iter().any(|shape| shape.is_zoned());
            finding.is_day_first = index == 0 && self.two_faced_date.is_some();
        }
        finding
    }

    fn as_text(&self, mut finding: Finding) -> Finding {
        let mut values = Vec::from_iter(&self.distinct);
        values.sort_by_key(|(text, count)| (std::cmp::Reverse(**count), *text));
        let counted =
            || values.iter().map(|(text, count)| format!("{} ({count})", shorten(text, 30)));
        finding.kind = if self.is_empty() { "empty" } else { "text" };
        finding.values = match values.len() {
            MOST_DISTINCT.. => format!("over {MOST_DISTINCT} different"),
            count if count == self.filled && count > 1 => "all different".to_owned(),
            ..=FEW => listed(counted(), FEW),
            count => format!(
                "{count} different, most often {}",
                Vec::from_iter(counted().take(3)).join(", ")
            ),
        };
        let mut folded = HashMap::default();
        if let Some((one, other)) =
            values.iter().find_map(|(text, _)| Some((folded.insert(as_seen(text), *text)?, *text)))
        {
            let [one, other] = [one, other].map(|text| quoted(&shorten(text, 24)));
            finding.cautions.push(match one.nfc().eq(other.nfc()) {
                true => format!("has {one} written in two ways that look alike"),
                false => format!("has both {one} and {other}"),
            });
        }
        finding.cautions.extend((self.multiline > 0).then(|| {
            format!(
                "{} with line breaks: check that no stray quotation mark swallows rows",
                self.multiline
            )
        }));
        finding
            .cautions
            .extend(self.is_padded.then(|| "some values have spaces around them".to_owned()));
        let lost = self.blank_signs.iter().find(|sign| KNOWN_BLANKS.contains(sign));
        finding.cautions.extend(lost.map(|sign| {
            format!("pandas reads its {} as missing, unless keep_default_na=False", quoted(sign))
        }));
        finding
    }
}

/// The same for values that a person takes for one, and code for two.
fn as_seen(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }).collect()
}
