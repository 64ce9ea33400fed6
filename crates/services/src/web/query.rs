//! A query with its filters, as one line that the person can read and edit.

use alcove_protocol::Result;
use jiff::civil::Date;
use url::Url;

use crate::when::{self, Tense};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Query {
    pub words: String,
    pub sites: Vec<String>,
    pub excluded: Vec<String>,
    /// The first day that counts, and the first that does not.
    pub after: Option<Date>,
    pub before: Option<Date>,
}

impl Query {
    pub(super) fn parse(line: &str, today: Date) -> Result<Self> {
        let (mut query, mut words) = (Self::default(), Vec::new());
        let day = |text| when::days(text, today, Tense::Past).map(|days| Some(days.start));
        let site = |text: &str| {
            alcove_gate::host_name(text.trim_start_matches(['*', '.']))
                .map(|host| host.trim_start_matches("www.").to_owned())
        };
        for word in line.split_whitespace() {
            match word.split_once(':').filter(|(_, value)| !value.is_empty()) {
                Some(("site", value)) => query.sites.push(site(value)?),
                Some(("-site", value)) => query.excluded.push(site(value)?),
                Some(("after", value)) => query.after = day(value)?,
                Some(("before", value)) => query.before = day(value)?,
                _ => words.push(word),
            }
        }
        Ok(Self { words: words.join(" "), ..query })
    }

    /// With the sites as the operators that search engines know.
    pub(super) fn with_sites(&self, joint: &str) -> String {
        let sites =
            Vec::from_iter(self.sites.iter().map(|site| format!("site:{site}"))).join(joint);
        let excluded = self.excluded.iter().map(|site| format!("-site:{site}"));
        Vec::from_iter(
            [self.words.clone(), sites].into_iter().chain(excluded).filter(|part| !part.is_empty()),
        )
        .join(" ")
    }

    pub(super) fn line(&self) -> String {
        let dates = [("after", self.after), ("before", self.before)]
            .into_iter()
            .filter_map(|(name, day)| Some(format!(" {name}:{}", day?)));
        self.with_sites(" ") + &String::from_iter(dates)
    }

    /// Providers take filters as hints. A result with no date stays.
    pub(super) fn admits(&self, url: &Url, date: Option<Date>) -> bool {
        let host = format!(".{}", url.host_str().unwrap_or_default());
        let is_on = |site: &String| host.ends_with(&format!(".{site}"));
        let is_in_time = |date: Date| {
            self.after.is_none_or(|first| date >= first) && self.before.is_none_or(|end| date < end)
        };
        (self.sites.is_empty() || self.sites.iter().any(is_on))
            && !self.excluded.iter().any(is_on)
            && date.is_none_or(is_in_time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_as_its_query_and_filters_by_whole_domains() {
        let today = jiff::civil::date(2027, 1, 6);
        let query = Query::parse(
            "rate  site:https://WWW.Bank.example/x ratio 3:1 -site:old.bank.example after:2026",
            today,
        )
        .unwrap();
        assert_eq!(
            query.line(),
            "rate ratio 3:1 site:bank.example -site:old.bank.example after:2026-01-01"
        );
        assert_eq!(Query::parse(&query.line(), today).unwrap(), query);
        let admits = |host: &str, year| {
            query.admits(&format!("https://{host}").parse().unwrap(), Date::new(year, 1, 1).ok())
        };
        assert!(admits("news.bank.example", 2026) && !admits("bank.example", 2025));
        assert!(!admits("badbank.example", 2026) && !admits("old.bank.example", 2026));
    }
}
