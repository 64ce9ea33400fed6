//! A file's name can give away what no classifier would flag, such as `layoffs-berlin.xlsx`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use alcove_pii::{Finding, Kind};
use regex::Regex;

/// Each name is found without its ending, which the advisor needs.
pub(super) fn findings(text: &str, paths: &[PathBuf]) -> Vec<Finding> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)([\w.-]+)\.(?:pdf|docx?|xls[xm]?|pptx?|od[tsp]|rtf|eml|msg|csv|tsv|txt|md|png|jpe?g|zip)\b").expect("it is tested")
    });
    let mut places =
        Vec::from_iter(ANY.captures_iter(text).filter_map(|found| Some(found.get(1)?.range())));
    // Each with the length of its part that is masked.
    let mut sought = BTreeSet::new();
    let (workspace, files) = paths
        .split_first()
        .map_or(("", paths), |(first, rest)| (first.to_str().unwrap_or_default(), rest));
    sought.insert((workspace.to_owned(), workspace.len()));
    for path in files {
        let folders = path.strip_prefix(workspace).unwrap_or(path).parent().into_iter().flatten();
        sought.extend(folders.map(|folder| (format!("{}/", folder.display()), folder.len())));
        if let Some((name, stem)) = path.file_name().zip(path.file_stem()) {
            sought.insert((name.display().to_string(), stem.len()));
            // Without its ending, only a name that is no plain word can be told from prose.
            let stem = stem.display().to_string();
            sought.extend(stem.contains(['_', '-']).then(|| (stem.clone(), stem.len())));
        }
    }
    for (name, length) in sought.iter().filter(|(name, _)| name.len() > 2) {
        let is_whole = |start: &usize| {
            !text[..*start].ends_with(char::is_alphanumeric)
                && (name.ends_with('/')
                    || !text[start + name.len()..].starts_with(char::is_alphanumeric))
        };
        let starts = text.match_indices(name).map(|(start, _)| start).filter(is_whole);
        places.extend(starts.map(|start| start..text.ceil_char_boundary(start + length)));
    }
    places.into_iter().map(|place| Finding { place, kind: Kind::File }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_and_endings_and_plain_words_stay() {
        let paths = [
            "/srv/merger",
            "/srv/merger/zeta deal/offer to Zeta.docx",
            "/srv/merger/cuts_2027.py",
            "/srv/merger/total.csv",
        ];
        let text = "In /srv/merger, zeta deal/offer to Zeta.docx has no total; import cuts_2027, see other.PDF";
        let found = alcove_pii::merged(findings(text, &paths.map(PathBuf::from)));
        let masked = alcove_pii::Placeholders::default().mask(text, &found);
        assert_eq!(
            masked,
            "In [FILE_1], [FILE_2]/[FILE_3].docx has no total; import [FILE_4], see [FILE_5].PDF"
        );
    }
}
