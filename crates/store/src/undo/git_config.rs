//! Tells a harmless change to a repository's `config`, such as `git init` makes, from one that
//! could have git run a program.

const HARMLESS_KEYS: &[(&str, &[&str])] = &[
    (
        "core",
        &[
            "repositoryformatversion",
            "filemode",
            "bare",
            "logallrefupdates",
            "ignorecase",
            "symlinks",
            "autocrlf",
        ],
    ),
    ("user", &["name", "email"]),
    ("init", &["defaultbranch"]),
];

/// What `git clone` writes. In a repository that is there already, these would redirect its pushes.
const HARMLESS_WHEN_NEW: &[(&str, &[&str])] =
    &[("remote", &["url", "fetch"]), ("branch", &["remote", "merge"])];

/// The folder that a repository takes its hooks from, if it names one.
pub(super) fn hooks_path(config: &str) -> Option<&str> {
    let mut settings = config.lines().rev().filter_map(|line| line.split_once('='));
    settings
        .find(|(key, _)| key.trim().eq_ignore_ascii_case("hookspath"))
        .map(|(_, path)| path.trim().trim_matches('"'))
}

/// Whether the two differ in harmless settings only.
pub(super) fn is_harmless_change(before: &str, after: &str) -> bool {
    let harmless =
        [HARMLESS_KEYS, if before.is_empty() { HARMLESS_WHEN_NEW } else { &[] }].concat();
    other_lines(before, &harmless) == other_lines(after, &harmless)
}

/// Every line that is not plainly a harmless setting, beside its section.
fn other_lines<'a>(config: &'a str, harmless: &[(&str, &[&str])]) -> Vec<(&'a str, &'a str)> {
    let mut section = "";
    let mut others = Vec::new();
    // After a line that runs on, or a header with more behind it, git reads differently than we do.
    let mut understood = true;
    for line in config
        .split('\n')
        .map(|line| line.trim_matches([' ', '\t']))
        .filter(|line| !line.is_empty())
    {
        understood &= !line.contains(['\\', '\r', '\0']);
        if line.starts_with('[') {
            understood &= line.find(']') == Some(line.len() - 1);
            section = line;
            if understood {
                continue;
            }
        }
        let key = line.split_once('=').map_or(line, |(key, _)| key).trim_end().to_ascii_lowercase();
        let name = section.trim_matches(['[', ']']).split(' ').next().unwrap_or_default();
        if !(understood
            && harmless.iter().any(|(harmless, keys)| name == *harmless && keys.contains(&&*key)))
        {
            others.push((section, line));
        }
    }
    others
}

#[cfg(test)]
mod tests {
    use super::is_harmless_change;

    const CLONED: &str = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = ../elsewhere\n";

    #[test]
    fn init_and_identity_are_harmless() {
        assert!(is_harmless_change(
            "",
            "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n"
        ));
        assert!(is_harmless_change(
            CLONED,
            &format!("{CLONED}[user]\n\tname = A\n\temail = a@example.com\n")
        ));
    }

    #[test]
    fn anything_else_is_not() {
        for added in [
            "[core]\n\tfsmonitor = ./x\n",
            "[core] hooksPath = x\n",
            "[user] [core] pager = x [user]\n",
            "[alias]\n\tname = !x\n",
            "[include]\npath=x",
            "[alias]\nx = \\\n[user]\nname = !x\n",
            "[user]\nname = a\r[core]\rpager = x\n",
        ] {
            assert!(!is_harmless_change(CLONED, &format!("{CLONED}{added}")), "{added}");
        }
        assert!(!is_harmless_change(CLONED, &CLONED.replace("elsewhere", "other")));
    }
}
