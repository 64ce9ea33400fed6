//! Dates as people write them.

use jiff::civil::Date;

/// The starts of the months' names: in English, then in German, French, Spanish, Italian and Dutch.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen"],
    &["feb", "fév"],
    &["mar", "mär", "mrz", "maa", "mrt"],
    &["apr", "avr", "abr"],
    &["may", "mai", "mag", "mei"],
    &["jun", "juin", "giu"],
    &["jul", "juil", "lug"],
    &["aug", "aoû", "ago"],
    &["sep", "set"],
    &["oct", "okt", "ott"],
    &["nov"],
    &["dec", "dez", "déc", "dic"],
];

/// What some text means with the day first, and with the month first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Day {
    pub readings: [Option<Date>; 2],
    /// Equal for dates that one format reads.
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    parts: [Part; 3],
    gaps: [Gap; 2],
    time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Year,
    ShortYear,
    Day,
    Month,
    EnglishMonth,
    OtherMonth,
    /// The first of the two that may be day or month, and the second.
    Either(usize),
}

type Gap = [u8; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Time {
    None,
    Minutes,
    Seconds,
    Zoned,
    Other,
}

/// A written date, read with its day first and with its month first.
pub fn date_readings(text: &str) -> [Option<Date>; 2] {
    parse(text).map_or([None; 2], |day| day.readings)
}

pub(super) fn parse(text: &str) -> Option<Day> {
    if !(6..=40).contains(&text.len()) {
        return None;
    }
    let (mut rest, mut words, mut gaps) = (text, [""; 3], [[0; 2]; 2]);
    for (index, word) in words.iter_mut().enumerate() {
        let is_numeric = rest.starts_with(|first: char| first.is_ascii_digit());
        let end = rest
            .find(
                |next: char| {
                    if is_numeric { !next.is_ascii_digit() } else { !next.is_alphabetic() }
                },
            )
            .unwrap_or(rest.len());
        (*word, rest) = rest.split_at(end);
        if let Some(gap) = gaps.get_mut(index) {
            let length = rest.bytes().take(2).take_while(|sign| b"-/., ".contains(sign)).count();
            gap[..length].copy_from_slice(&rest.as_bytes()[..length]);
            rest = rest.get(length..).filter(|_| length > 0)?;
        }
    }
    let time = match rest
        .strip_prefix([' ', 'T', ','])
        .map(|time| (time.matches(':').count(), time.trim().len()))
    {
        _ if rest.is_empty() => Time::None,
        Some((1.., _)) if rest.contains(['+', '-', 'Z']) => Time::Zoned,
        Some((1, 4 | 5)) if rest.starts_with(' ') => Time::Minutes,
        Some((2, 7 | 8)) if rest.starts_with(' ') => Time::Seconds,
        Some((1.., _)) => Time::Other,
        _ => return None,
    };
    let year = if words[2].len() == 4 { Part::Year } else { Part::ShortYear };
    let named = |word: &str| {
        month(word).map(|(number, is_english)| {
            (number, if is_english { Part::EnglishMonth } else { Part::OtherMonth })
        })
    };
    let number = |index: usize| words[index].parse::<i8>().ok().filter(|_| words[index].len() <= 2);
    let date = |year: &str, month: i8, day: i8| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            (4, year) => year,
            _ => return None,
        };
        Date::new(year, month, day).ok()
    };
    let (parts, readings) = match (number(0), number(1)) {
        (None, Some(month))
            if words[0].len() == 4 && words[0].is_ascii() && words[0].parse::<u16>().is_ok() =>
        {
            ([Part::Year, Part::Month, Part::Day], [date(words[0], month, number(2)?); 2])
        }
        (Some(first), Some(second)) if gaps[0] == gaps[1] => (
            [Part::Either(0), Part::Either(1), year],
            [date(words[2], second, first), date(words[2], first, second)],
        ),
        (Some(day), None) => named(words[1])
            .map(|(month, part)| ([Part::Day, part, year], [date(words[2], month, day); 2]))?,
        (None, Some(day)) => named(words[0])
            .map(|(month, part)| ([part, Part::Day, year], [date(words[2], month, day); 2]))?,
        _ => return None,
    };
    (readings != [None, None]).then_some(Day { readings, shape: Shape { parts, gaps, time } })
}

/// Its number, and whether the name is English.
pub(crate) fn month(word: &str) -> Option<(i8, bool)> {
    let word = Some(word).filter(|word| word.len() <= 10)?.to_lowercase();
    let index =
        MONTHS.iter().position(|starts| starts.iter().any(|start| word.starts_with(start)))?;
    Some((index as i8 + 1, word.starts_with(MONTHS[index][0])))
}

impl Shape {
    /// The `format` for pandas' `to_datetime`, if one reads it. `reading` is 0 for the day first.
    pub(super) fn format(self, reading: usize) -> Option<String> {
        let time = match (self.time, self.parts) {
            (_, [Part::Year, ..]) if self.gaps == [[b'-', 0]; 2] => {
                return Some("ISO8601".to_owned());
            }
            (Time::None, _) => "",
            (Time::Minutes, _) => " %H:%M",
            (Time::Seconds, _) => " %H:%M:%S",
            (Time::Zoned | Time::Other, _) => return None,
        };
        let mut format = String::new();
        for (part, gap) in self.parts.into_iter().zip(self.gaps.into_iter().chain([[0; 2]])) {
            format += match part {
                Part::Year => "%Y",
                Part::ShortYear => "%y",
                Part::Day => "%d",
                Part::Either(place) if place == reading => "%d",
                Part::Month | Part::Either(_) => "%m",
                Part::EnglishMonth | Part::OtherMonth => return None,
            };
            format.extend(gap.into_iter().filter(|&sign| sign != 0).map(char::from));
        }
        Some(format + time)
    }

    pub(super) fn is_zoned(self) -> bool {
        self.time == Time::Zoned
    }

    pub(super) fn has_foreign_month(self) -> bool {
        self.parts.contains(&Part::OtherMonth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_date_reads_back_in_each_spelling_and_its_format_is_named() {
        let mut random = fastrand::Rng::with_seed(3);
        let spellings = [
            ("%d/%m/%Y", 0),
            ("%m/%d/%Y", 1),
            ("%d.%m.%y", 0),
            ("%Y/%m/%d", 0),
            ("%-d %B %Y", 0),
            ("%b %-d, %Y", 0),
            ("%d-%b-%y", 0),
        ];
        for _ in 0..2000 {
            let date =
                Date::new(random.i16(1970..2060), random.i8(1..=12), random.i8(1..=28)).unwrap();
            let (spelling, reading) = random.choice(spellings).unwrap();
            let day = parse(&date.strftime(spelling).to_string()).unwrap();
            assert_eq!(day.readings[reading], Some(date), "{spelling}");
            assert_eq!(
                day.shape.format(reading).as_deref(),
                Some(spelling).filter(|spelling| !spelling.contains(['b', 'B']))
            );
        }
    }

    #[test]
    fn what_only_looks_like_a_date_is_none() {
        assert_eq!(
            ["31/02/2024", "10.0.0.1", "555-12-3456", "1 market st", "Room 12 2024"].map(parse),
            [None; 5]
        );
    }
}
