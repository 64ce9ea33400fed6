//! The Python that loads a table as its profile reads it.

use super::column::Finding;
use super::profile::{Named, Profile};
use super::quoted;

/// So many columns get a line of their own.
const MOST_CONVERTED: usize = 8;

pub(super) struct Loading {
    /// Such as `read_csv("a.csv"`, with the options of its format.
    pub call: String,
    /// The lines above the header.
    pub skipped: u64,
    /// How many rows pandas must read to reach the last one.
    pub records: u64,
    pub has_blank_rows: bool,
}

impl Loading {
    pub(super) fn code(&self, profile: &Profile, columns: &[Named]) -> String {
        let options: String =
            self.options(profile, columns).iter().map(|option| format!(", {option}")).collect();
        let mut lines = vec![format!(
            "df = pd.{}{options}){}",
            self.call,
            if self.has_blank_rows { ".dropna(how=\"all\")" } else { "" }
        )];
        if let Some(first) = columns.first().filter(|_| profile.repeated_headers > 0) {
            lines.push(format!("df = df[df[{0}] != {0}]", first.key()));
        }
        if let Some(column) = columns
            .iter()
            .find(|column| Some(column.index) == profile.subtotals.first().map(|first| first.0))
        {
            let labels = Vec::from_iter(profile.subtotals.iter().map(|(_, label)| quoted(label)));
            lines.push(format!("df = df[~df[{}].isin([{}])]", column.key(), labels.join(", ")));
        }
        with_conversions(lines, columns, profile.repeated_headers > 0)
    }

    fn options(&self, profile: &Profile, columns: &[Named]) -> Vec<String> {
        let mut options = Vec::from_iter(match (self.skipped, profile.subheader.is_some()) {
            (0, false) => None,
            (lines, false) => Some(format!("skiprows={lines}")),
            (0, true) => Some("skiprows=[1]".to_owned()),
            (lines, true) => Some(format!("skiprows=[*range({lines}), {}]", lines + 1)),
        });
        options.extend(profile.has_closing.then(|| format!("nrows={}", self.records)));
        options.extend(profile.header.is_none().then(|| "header=None".to_owned()));
        let signs = || columns.iter().filter_map(|column| column.finding.signs);
        let grouping = signs().find_map(|signs| signs.1.filter(char::is_ascii));
        options.extend(signs().any(|signs| signs.0 == ',').then(|| "decimal=\",\"".to_owned()));
        options.extend(grouping.map(|sign| format!("thousands={}", quoted(&sign.to_string()))));
        // Told that points part thousands, pandas would make a number of 31.12.2026.
        let as_text = columns.iter().filter(|column| {
            column.finding.is_code || grouping == Some('.') && column.finding.kind == "date"
        });
        // `read_excel` would put points for the commas in some cells, which `amount` then drops.
        let untouched = columns.iter().filter(|column| {
            matches!(column.finding.signs, Some((',', _)))
                && loads_as_text(&column.finding, profile.repeated_headers > 0)
        });
        let types =
            as_text.map(|column| (column, "str")).chain(untouched.map(|column| (column, "object")));
        let types = Vec::from_iter(
            types.take(20).map(|(column, kind)| format!("{}: {kind}", column.key())),
        );
        options.extend((!types.is_empty()).then(|| format!("dtype={{{}}}", types.join(", "))));
        let mut blanks = Vec::from_iter(
            columns.iter().flat_map(|column| &column.finding.blank_signs).map(|sign| quoted(sign)),
        );
        blanks.sort();
        blanks.dedup();
        options.extend((!blanks.is_empty()).then(|| format!("na_values=[{}]", blanks.join(", "))));
        options
    }
}

/// `are_all_text` if a row of words has made pandas load each column as text.
pub(super) fn with_conversions(
    mut lines: Vec<String>,
    columns: &[Named],
    are_all_text: bool,
) -> String {
    let mut decimal = None;
    let mut conversion = |column: &Named| {
        let (key, finding) = (column.key(), &column.finding);
        let has_blank_words = finding.is_quoted && finding.blanks > 0;
        let errors =
            if finding.has_misfits || has_blank_words { ", errors=\"coerce\"" } else { "" };
        let value = match (&finding.date_format, finding.signs) {
            (Some(format), _) => {
                let order =
                    if format == "mixed" && finding.is_day_first { ", dayfirst=True" } else { "" };
                let zone = if finding.is_zoned { ", utc=True" } else { "" };
                format!("pd.to_datetime(df[{key}], format={}{order}{zone}{errors})", quoted(format))
            }
            _ if finding.kind != "number" || !loads_as_text(finding, are_all_text) => return None,
            (_, None | Some(('.', None))) if !finding.is_dressed => {
                format!("pd.to_numeric(df[{key}]{errors})")
            }
            (_, signs) => {
                decimal = Some(signs.map_or(decimal.unwrap_or('.'), |signs| signs.0));
                format!("df[{key}].map(amount)")
            }
        };
        Some(format!("df[{key}] = {value}"))
    };
    let mut conversions = columns.iter().filter_map(&mut conversion);
    lines.extend(conversions.by_ref().take(MOST_CONVERTED));
    lines.extend(
        Some(conversions.count())
            .filter(|&more| more > 0)
            .map(|more| format!("# and likewise {more} more columns")),
    );
    lines.splice(0..0, decimal.map(amount));
    lines.join("\n")
}

fn loads_as_text(finding: &Finding, are_all_text: bool) -> bool {
    finding.is_dressed || finding.is_quoted || finding.has_misfits || are_all_text
}

fn amount(decimal: char) -> String {
    let to_point = if decimal == ',' { ".replace(\",\", \".\")" } else { "" };
    format!(
        "def amount(cell):\n    if not isinstance(cell, str): return cell\n    digits = \"\".join(c for c in cell if c in \"0123456789{decimal}\"){to_point}\n    return float(digits.rstrip(\".\") or \"nan\") * (-1 if set(cell) & set(\"-−(\") else 1)"
    )
}
