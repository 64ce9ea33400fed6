use std::str::FromStr;

use alcove_protocol::{Problem, Result};

use crate::Document;

/// Pages as people name them: `3`, `2-5,9`, `7-`, or a sheet's name.
#[derive(Clone, Debug)]
pub struct Selection(String);

impl FromStr for Selection {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.trim().to_owned()))
    }
}

impl Selection {
    /// In order, and each once. A range may run past the end.
    pub fn within(&self, document: &Document) -> Result<Vec<usize>> {
        let (count, names) = (document.count(), document.page_names());
        let unit = document.unit().name();
        let by_name = names.iter().position(|name| name.to_lowercase() == self.0.to_lowercase());
        match (numbers(&self.0, count), by_name) {
            (Some(Ok(numbers)), _) => Ok(numbers),
            (_, Some(index)) => Ok(vec![index + 1]),
            (Some(Err(number)), _) => Err(Problem::new(format!("There is no {unit} {number}"))
                .hint(format!("The {unit}s are 1 to {count}."))),
            (None, _) if names.is_empty() => {
                Err(Problem::new(format!("`{}` names no {unit}s", self.0))
                    .hint("Write them as 3, 2-5 or 1,4,7-9."))
            }
            (None, _) => Err(Problem::new(format!("There is no {unit} called {}", self.0))
                .hint(format!("The {unit}s are: {}.", crate::wording::listed(names, 30)))),
        }
    }
}

/// The error is a number that is out of range.
fn numbers(text: &str, count: usize) -> Option<Result<Vec<usize>, usize>> {
    let mut chosen = vec![false; count];
    let text = text.trim_matches(['[', ']', '"']).replace(['–', ':'], "-").replace("..", "-");
    for range in text.split(',').map(str::trim) {
        let number = |text: &str, open: usize| match text.trim() {
            "" if range.len() > 1 => Some(open),
            "last" | "end" => Some(count),
            text => text.parse().ok(),
        };
        let (first, last) =
            if range == "all" { ("", "") } else { range.split_once('-').unwrap_or((range, range)) };
        let (first, last) = (number(first, 1)?, number(last, usize::MAX)?);
        if !(1..=count).contains(&first) {
            return Some(Err(first));
        }
        chosen.get_mut(first - 1..last.min(count)).filter(|pages| !pages.is_empty())?.fill(true);
    }
    Some(Ok((1..=count).filter(|number| chosen[number - 1]).collect()))
}

/// The shortest way to write ascending `numbers`.
pub(crate) fn spell(numbers: &[usize]) -> String {
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    Vec::from_iter(numbers.chunk_by(|one, next| one + 1 == *next).map(run)).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_spelled_reads_back() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            let pages = Vec::from_iter((1..=30).filter(|&page| page == 7 || random.bool()));
            assert_eq!(numbers(&spell(&pages), 30), Some(Ok(pages)));
        }
    }

    #[test]
    fn ranges_may_be_open_and_nonsense_is_refused() {
        assert_eq!(numbers("4-, -2", 5), Some(Ok(vec![1, 2, 4, 5])));
        assert_eq!(numbers("4 – 99", 5), Some(Ok(vec![4, 5])));
        assert_eq!([numbers("0", 5), numbers("6-9", 5)], [Some(Err(0)), Some(Err(6))]);
        assert_eq!(["", "4-2", "two", "-"].map(|text| numbers(text, 5)), [None, None, None, None]);
    }
}
