use std::ops::Range;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// Within `hours` on each of `days` and from `now` on, the stretches of at least `length` that nothing `busy` touches.
pub(super) fn stretches(
    days: impl Iterator<Item = Date>,
    hours: &Range<Time>,
    zone: &TimeZone,
    (now, length): (Timestamp, SignedDuration),
    mut busy: Vec<Range<Timestamp>>,
) -> Vec<Range<Timestamp>> {
    busy.sort_by_key(|times| times.start);
    let mut free = Vec::new();
    for day in days {
        let [Ok(open), Ok(close)] =
            [hours.start, hours.end].map(|time| zone.to_timestamp(day.to_datetime(time)))
        else {
            continue;
        };
        let mut start = open.max(now);
        for taken in busy
            .iter()
            .filter(|taken| taken.start < close && !taken.is_empty())
            .chain([&(close..close)])
        {
            free.extend((taken.start - start >= length).then_some(start..taken.start));
            start = start.max(taken.end);
        }
    }
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarter_hour_is_offered_exactly_when_it_is_within_hours_and_not_taken() {
        let (zone, mut random) =
            (TimeZone::get("America/New_York").unwrap(), fastrand::Rng::with_seed(9));
        // The clocks change on the second day.
        let days = [13, 14, 15].map(|day| jiff::civil::date(2027, 3, day));
        let (origin, quarter) =
            (zone.to_timestamp(days[0].into()).unwrap(), SignedDuration::from_mins(15));
        let (at, hours) = (
            |count: i32| origin + quarter * count,
            Time::constant(9, 0, 0, 0)..Time::constant(17, 0, 0, 0),
        );
        for _ in 0..200 {
            let busy = Vec::from_iter(
                (0..random.usize(..8))
                    .map(|_| random.i32(-9..280))
                    .map(|start| at(start)..at(start + start.abs() % 40)),
            );
            let now = at(random.i32(0..100));
            let free = stretches(days.into_iter(), &hours, &zone, (now, quarter), busy.clone());
            for time in (0..284).map(at) {
                let is_free = time >= now
                    && hours.contains(&zone.to_datetime(time).time())
                    && !busy.iter().any(|taken| taken.contains(&time));
                assert_eq!(
                    free.iter().filter(|stretch| stretch.contains(&time)).count(),
                    usize::from(is_free)
                );
            }
        }
    }
}
