//! Days and times as people type them.

use std::ops::Range;
use std::sync::LazyLock;

use alcove_documents::date_readings;
use alcove_protocol::{Problem, Result};
use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};
use regex::Regex;

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Which way to look for a day that is given without its week or year.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tense {
    Past,
    Future,
}

/// From the first day meant, to the day after the last. A week begins on Monday.
pub(crate) fn days(text: &str, today: Date, tense: Tense) -> Result<Range<Date>> {
    if let [Some(one), Some(other)] = date_readings(text.trim())
        && one != other
    {
        return Err(Problem::new(format!("{text} could be {one} or {other}"))
            .hint("Write it in one of those ways."));
    }
    let lower = text.to_lowercase().replace(',', " ");
    let words = Vec::from_iter(
        lower.split([' ', '_']).filter(|word| !["", "the", "of", "on"].contains(word)),
    );
    read(&words, today, tense).ok_or_else(|| {
        Problem::new(format!("`{text}` is no day that Alcove knows"))
            .hint(format!("Write it like {today}, 5 March, friday, tomorrow, \"last week\" or 7d."))
    })
}

/// A day with a time, such as `friday 3pm`. `None` if `text` has no time in it.
pub(crate) fn moment(text: &str, zone: &TimeZone, day_if_none: Date) -> Result<Option<Timestamp>> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(?:^|[ T])(?:at )?(?:(noon)|([0-9]{1,2})(?:[:.]([0-9]{2}))? ?([ap])\.?m\.?|([0-9]{1,2}):([0-9]{2})(?::00)?)(?: |$)").expect("it is tested")
    });
    if let Ok(exact) = text.parse() {
        return Ok(Some(exact));
    }
    let Some(found) = TIME.captures(text) else { return Ok(None) };
    let number =
        |group: usize| found.get(group).and_then(|digits| digits.as_str().parse::<i8>().ok());
    let hour = match (found.get(4), number(2)) {
        (Some(half), Some(hour @ 1..=12)) => {
            hour % 12 + if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 }
        }
        (Some(_), _) => -1,
        (None, _) => number(5).unwrap_or(12),
    };
    let time = Time::new(hour, number(3).or(number(6)).unwrap_or(0), 0, 0)
        .map_err(|_| Problem::new(format!("{text} has no real time of day")))?;
    let day = match TIME.replace(text, " ").trim() {
        "" => day_if_none,
        rest => match days(
            rest,
            Timestamp::now().to_zoned_datetime(zone.clone()).date(),
            Tense::Future,
        )? {
            days if days.start.tomorrow().ok() == Some(days.end) => days.start,
            _ => {
                return Err(
                    Problem::new(format!("{rest} is more than one day")).hint("Name the day.")
                );
            }
        },
    };
    zone.to_ambiguous_timestamp(day.to_datetime(time)).unambiguous().map(Some).map_err(|_| {
        Problem::new(format!("The clocks change on {day}, so {time:.0} comes twice or never"))
            .hint(format!("Give another time, or add its offset: {day}T{time:.0}+01:00"))
    })
}

/// When `day` begins in `zone`.
pub(crate) fn start_of(day: Date, zone: &TimeZone) -> Result<Timestamp> {
    day.to_zoned_datetime(zone.clone())
        .map(|start| start.timestamp())
        .map_err(|_| Problem::new(format!("{day} is out of range")))
}

pub(crate) fn weekday(word: &str) -> Option<Weekday> {
    let index = WEEKDAYS
        .iter()
        .position(|day| word.len() >= 3 && day.starts_with(word.trim_end_matches('.')))?;
    Weekday::from_monday_zero_offset(index as i8).ok()
}

fn span(count: &str, unit: &str) -> Option<Span> {
    let count: i16 = if count == "a" {
        1
    } else {
        count.parse().ok().filter(|count| (0..=3650).contains(count))?
    };
    Some(match unit.trim_end_matches('s') {
        "d" | "day" => count.days(),
        "w" | "week" => count.weeks(),
        "m" | "month" => count.months(),
        "y" | "year" => count.years(),
        _ => return None,
    })
}

fn read(words: &[&str], today: Date, tense: Tense) -> Option<Range<Date>> {
    let lasting = |first: Date, length: Span| Some(first..first.checked_add(length).ok()?);
    let one = |day: Option<Date>| lasting(day?, 1.day());
    let stretch = |length: Span, tense| match tense {
        Tense::Past => Some(today.checked_sub(length).ok()?..today.tomorrow().ok()?),
        Tense::Future => lasting(today, length),
    };
    let monday = today.checked_sub(today.weekday().to_monday_zero_offset().days()).ok()?;
    let step = |word: &str| {
        ["last", "this", "next"]
            .iter()
            .position(|known| *known == word)
            .map(|index| index as i64 - 1)
    };
    match *words {
        ["today" | "now"] => one(Some(today)),
        ["tomorrow"] => one(today.tomorrow().ok()),
        ["yesterday"] => one(today.yesterday().ok()),
        [count, unit, "ago"] => one(today.checked_sub(span(count, unit)?).ok()),
        ["in", count, unit] => one(today.checked_add(span(count, unit)?).ok()),
        ["last" | "past", count, unit] => stretch(span(count, unit)?, Tense::Past),
        ["next", count, unit] => stretch(span(count, unit)?, Tense::Future),
        ["past", unit] => stretch(span("1", unit)?, Tense::Past),
        [count, unit] if let Some(length) = span(count, unit) => stretch(length, tense),
        [which, unit @ ("week" | "month" | "year")] => {
            let first = [
                ("week", monday),
                ("month", today.first_of_month()),
                ("year", today.first_of_year()),
            ];
            let (first, length) =
                (first.into_iter().find(|known| known.0 == unit)?.1, span("1", unit)?);
            lasting(first.checked_add(length.checked_mul(step(which)?).ok()?).ok()?, length)
        }
        [which, day] if let Some((step, day)) = step(which).zip(weekday(day)) => match step {
            0 => one(monday.checked_add(day.to_monday_zero_offset().days()).ok()),
            // "Next Friday" is next week's, and "last Friday" the latest one.
            1 => one(monday.checked_add((7 + day.to_monday_zero_offset()).days()).ok()),
            _ => one(today.nth_weekday(-1, day).ok()),
        },
        [day] if let Some(day) = weekday(day) => match (day == today.weekday(), tense) {
            (true, _) => one(Some(today)),
            (false, tense) => {
                one(today.nth_weekday(if tense == Tense::Past { -1 } else { 1 }, day).ok())
            }
        },
        // A weekday that does not fit its date is a slip in one of the two.
        [day, ref rest @ ..] if let Some(day) = weekday(day) => {
            read(rest, today, tense).filter(|days| days.start.weekday() == day)
        }
        [short]
            if let Some(length) = short
                .split_at_checked(short.len() - 1)
                .and_then(|(count, unit)| span(count, unit)) =>
        {
            stretch(length, tense)
        }
        _ => {
            let unordinal = |word: &&str| {
                if word.starts_with(|first: char| first.is_ascii_digit()) {
                    word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h'])
                } else {
                    word
                }
                .to_owned()
            };
            let text = Vec::from_iter(words.iter().map(unordinal)).join(" ");
            let date = |text: String| {
                let [day_first, month_first] = date_readings(&text);
                day_first.or(month_first)
            };
            let is_year = |word: &str| word.len() == 4 && word.parse::<u16>().is_ok();
            let nearest = |start: &str, length: Span| {
                let mut years = (-1..=1).filter_map(|offset| {
                    lasting(date(format!("{start}{text} {}", today.year() + offset))?, length)
                });
                if tense == Tense::Past {
                    years.rfind(|days| days.start <= today)
                } else {
                    years.find(|days| days.end > today)
                }
            };
            match *words {
                [year] if is_year(year) => lasting(date(format!("{year}-01-01"))?, 1.year()),
                [month] if month.len() == 7 && month.get(..4).is_some_and(is_year) => {
                    lasting(date(format!("{month}-01"))?, 1.month())
                }
                [month] if month.starts_with(char::is_alphabetic) => nearest("1 ", 1.month()),
                [_, year] if is_year(year) => lasting(date(format!("1 {text}"))?, 1.month()),
                [_, _] if text.contains(char::is_alphabetic) => nearest("", 1.day()),
                _ => one(date(text)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEDNESDAY: Date = jiff::civil::date(2027, 1, 6);

    #[test]
    fn days_are_read_as_people_type_them() {
        let cases = [
            ("Last Week", Tense::Past, "2026-12-28 2027-01-04"),
            ("next week", Tense::Future, "2027-01-11 2027-01-18"),
            ("last month", Tense::Past, "2026-12-01 2027-01-01"),
            ("7d", Tense::Past, "2026-12-30 2027-01-07"),
            ("next 3 days", Tense::Future, "2027-01-06 2027-01-09"),
            ("2 weeks ago", Tense::Past, "2026-12-23 2026-12-24"),
            ("fri", Tense::Future, "2027-01-08 2027-01-09"),
            ("Friday", Tense::Past, "2027-01-01 2027-01-02"),
            ("next friday", Tense::Future, "2027-01-15 2027-01-16"),
            ("March 5th", Tense::Past, "2026-03-05 2026-03-06"),
            ("5 March", Tense::Future, "2027-03-05 2027-03-06"),
            ("Mon, 11 Jan 2027", Tense::Future, "2027-01-11 2027-01-12"),
            ("24.12.2026", Tense::Past, "2026-12-24 2026-12-25"),
            ("2026/12/24", Tense::Past, "2026-12-24 2026-12-25"),
            ("2026-02", Tense::Past, "2026-02-01 2026-03-01"),
            ("december", Tense::Past, "2026-12-01 2027-01-01"),
            ("May 2025", Tense::Past, "2025-05-01 2025-06-01"),
            ("2025", Tense::Past, "2025-01-01 2026-01-01"),
        ];
        for (text, tense, expected) in cases {
            let days = days(text, WEDNESDAY, tense).unwrap();
            assert_eq!(format!("{} {}", days.start, days.end), expected, "{text}");
        }
        assert!(
            days("03/04/2026", WEDNESDAY, Tense::Past)
                .unwrap_err()
                .cause
                .contains("2026-04-03 or 2026-03-04")
        );
        assert!(
            ["", "soon", "Tue 2027-01-11", "31 February"].iter().all(|text| days(
                text,
                WEDNESDAY,
                Tense::Past
            )
            .is_err())
        );
    }

    #[test]
    fn a_time_is_in_its_zone_and_never_guessed_at_a_clock_change() {
        let read = |text| {
            moment(text, &TimeZone::get("Europe/Berlin").unwrap(), WEDNESDAY)
                .map(|time| time.map(|time| time.to_string()))
        };
        for (text, expected) in [
            ("3pm", "2027-01-06T14:00:00Z"),
            ("12:30 AM 1 July 2027", "2027-06-30T22:30:00Z"),
            ("2027-07-01T09:15", "2027-07-01T07:15:00Z"),
            ("July 1 2027 at noon", "2027-07-01T10:00:00Z"),
            ("2027-10-31T02:30+01:00", "2027-10-31T01:30:00Z"),
        ] {
            assert_eq!(read(text), Ok(Some(expected.into())), "{text}");
        }
        assert_eq!(read("2027-07-01"), Ok(None));
        assert!(
            ["2027-03-28 02:30", "2027-10-31 02:30", "25:00", "13pm", "next week 9am"]
                .iter()
                .all(|text| read(text).is_err())
        );
    }

    #[test]
    fn no_words_make_it_panic_or_run_backwards() {
        let mut random = fastrand::Rng::with_seed(7);
        let words = [
            "last", "next", "in", "ago", "9999", "3650", "0", "é", "語d", "years", "week", "mon",
            "may", "-1", "2026-02", "31",
        ];
        for _ in 0..5000 {
            let text =
                Vec::from_iter((0..random.usize(..4)).map(|_| random.choice(words).unwrap()))
                    .join(" ");
            assert!(
                days(&text, WEDNESDAY, Tense::Future)
                    .ok()
                    .is_none_or(|days| days.start <= days.end),
                "{text}"
            );
        }
    }
}
