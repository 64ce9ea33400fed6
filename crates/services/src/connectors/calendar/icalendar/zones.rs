//! The time zones that a calendar defines under names of its own, as Outlook's "Customized Time Zone".

use calcard::common::PartialDateTime;
use calcard::common::timezone::Tz;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType as Kind, ICalendarProperty as Property,
    ICalendarValue,
};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Forty years of clock changes.
const CHANGES_COMPARED: usize = 80;

/// The library goes by names alone, and takes one from this property.
const ALIAS: &str = "X-LIC-LOCATION";

/// Ends each such definition with the name of a known zone that has its rules. Returns which got one.
pub(super) fn add_aliases(calendar: &mut ICalendar) -> Vec<usize> {
    let all = &calendar.components;
    let events = all.iter().filter(|component| component.component_type.is_event());
    let since = events
        .filter_map(|event| time_of(event, Property::Dtstart)?.to_timestamp())
        .min()
        .and_then(|seconds| Timestamp::from_second(seconds).ok());
    let names = Vec::from_iter(all.iter().enumerate().filter_map(|(position, zone)| {
        let is_unknown = zone.component_type == Kind::VTimezone && zone.timezone().is_none();
        let parts = zone.component_ids.iter().filter_map(|&id| all.get(id as usize));
        let rules = is_unknown.then(|| rules(&Vec::from_iter(parts)))??;
        Some((position, known_like(&rules, since?)?))
    }));
    let add = |(position, name): (usize, String)| {
        let alias = Property::Other(ALIAS.to_owned());
        calendar.components[position].add_property(alias, ICalendarValue::Text(name));
        position
    };
    names.into_iter().map(add).collect()
}

fn time_of(component: &ICalendarComponent, name: Property) -> Option<&PartialDateTime> {
    component.property(&name)?.values.first()?.as_partial_date_time()
}

/// The latest that a definition has. They are put in POSIX's notation, which counts westwards.
fn rules(parts: &[&ICalendarComponent]) -> Option<TimeZone> {
    let offset = |part: &ICalendarComponent| {
        let offset = time_of(part, Property::Tzoffsetto)?;
        let sign = if offset.tz_minus { "+" } else { "-" };
        Some(format!("{sign}{}:{:02}", offset.tz_hour?, offset.tz_minute.unwrap_or(0)))
    };
    let start = |part: &ICalendarComponent| {
        let ICalendarValue::RecurrenceRule(rule) =
            part.property(&Property::Rrule)?.values.first()?
        else {
            return None;
        };
        let day = rule.byday.first().filter(|_| rule.until.is_none())?;
        let week = day.ordwk.map(|week| if week == -1 { 5 } else { week })?;
        let (month, time) = (rule.bymonth.first()?.month(), time_of(part, Property::Dtstart)?);
        Some(format!("M{month}.{week}.{}/{}:{:02}", day.weekday as u8, time.hour?, time.minute?))
    };
    let latest = |kind: Kind| {
        let of_kind = parts.iter().copied().filter(|part| part.component_type == kind);
        of_kind.max_by_key(|part| time_of(part, Property::Dtstart).and_then(|start| start.year))
    };
    let standard = latest(Kind::Standard)?;
    let mut notation = format!("STD{}", offset(standard)?);
    if parts.iter().any(|part| offset(part) != offset(standard)) {
        let summer = latest(Kind::Daylight)?;
        notation += &format!("DST{},{},{}", offset(summer)?, start(summer)?, start(standard)?);
    }
    TimeZone::posix(&notation).ok()
}

fn known_like(zone: &TimeZone, since: Timestamp) -> Option<String> {
    fn course(zone: &TimeZone, since: Timestamp) -> impl Iterator<Item = (Timestamp, i32)> {
        let changes = zone.following(since).take(CHANGES_COMPARED);
        std::iter::once((since, zone.to_offset(since).seconds()))
            .chain(changes.map(|change| (change.timestamp(), change.offset().seconds())))
    }
    jiff::tz::db().available().map(|name| name.to_string()).find(|name| {
        name.parse::<Tz>().is_ok()
            && TimeZone::get(name).is_ok_and(|known| course(&known, since).eq(course(zone, since)))
    })
}
