//! Reads a `SKILL.md` as its authors really write them. Fields for other agents are passed over.

use yaml_rust2::{Yaml, YamlLoader};

use crate::{Origin, Skill};

const LONGEST_NAME: usize = 64;

/// `folder_name` stands in for a missing `name`.
pub(crate) fn parse(text: &str, folder_name: &str, origin: Origin) -> Skill {
    let text = text.replace("\r\n", "\n");
    let (header, body) = split(&text).unwrap_or(("", &text));
    let fields = YamlLoader::load_from_str(header)
        .ok()
        .and_then(|documents| documents.into_iter().next())
        .unwrap_or(Yaml::Null);
    let field = |key: &str| {
        // Other agents accept headers that are not valid YAML, such as with a bare colon in a value.
        let as_typed = || {
            let mut lines = header.lines();
            let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
            let rest = lines.take_while(|line| line.starts_with([' ', '\t']));
            Some(
                rest.fold(
                    first
                        .trim()
                        .trim_start_matches(['>', '|', '-'])
                        .trim_matches(['"', '\''])
                        .to_owned(),
                    |all, line| all + line,
                ),
            )
        };
        let value = fields[key].as_str().map(str::to_owned).or_else(as_typed);
        value
            .map(|value| Vec::from_iter(value.split_whitespace()).join(" "))
            .filter(|value| !value.is_empty())
    };
    let first_line = || {
        body.lines()
            .map(|line| line.trim_start_matches('#').trim())
            .find(|line| !line.is_empty())
            .map(str::to_owned)
    };
    Skill {
        name: field("name")
            .map(|name| normal_name(&name))
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| normal_name(folder_name)),
        description: field("description").or_else(first_line).unwrap_or_default(),
        instructions: body.trim().to_owned(),
        origin,
        folder: None,
        advertised: field("disable-model-invocation").is_none_or(|value| value != "true"),
    }
}

fn split(text: &str) -> Option<(&str, &str)> {
    let (_, rest) =
        text.trim_start().split_once('\n').filter(|(first, _)| first.trim_end() == "---")?;
    let end: usize =
        rest.split_inclusive('\n').take_while(|line| line.trim_end() != "---").map(str::len).sum();
    Some((&rest[..end], rest[end..].strip_prefix("---")?))
}

pub(crate) fn normal_name(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name
        .split(|letter: char| !letter.is_alphanumeric() && !"+#".contains(letter))
        .filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").chars().take(LONGEST_NAME).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_way_to_write_the_header_reads_the_same() {
        for header in [
            "argument-hint: [a] [b]\ndescription: >\n  Fill forms:\n  fast.",
            "name: pdf-forms\ndescription: \"Fill forms: fast.\"",
            "description: Fill forms: fast.\nname: PDF Forms",
            "description: >-\n  Fill forms:\n  fast.\nallowed-tools: [Bash, Read]\nmetadata:\n  name: other\n  version: 1.0",
            "# a comment\nname: 'pdf_forms'\ndescription: |\n  Fill forms: fast.\nlicense: MIT",
        ] {
            for line_end in ["\n", "\r\n"] {
                let skill = parse(
                    &format!("---\n{header}\n---\n\n# Forms\n---\nGo.\n").replace('\n', line_end),
                    "pdf-forms",
                    Origin::User,
                );
                assert_eq!(
                    [skill.name, skill.description, skill.instructions],
                    ["pdf-forms", "Fill forms: fast.", "# Forms\n---\nGo."],
                    "{header}"
                );
            }
        }
    }

    #[test]
    fn any_text_gives_a_skill_with_a_plain_name() {
        assert_eq!(
            parse("# Tidy tables\nSort them.", "tidy", Origin::User).description,
            "Tidy tables"
        );
        let mut random = fastrand::Rng::with_seed(12);
        let pieces =
            ["---\n", "name:", " x", "description: ", "\n", "[", "\"", "語", "&a", "|\n", "<b>"];
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..14)).map(|_| random.choice(pieces).unwrap()).collect();
            let skill = parse(&text, "folder", Origin::User);
            assert!(
                !skill.name.is_empty()
                    && skill.name.chars().all(|letter| letter.is_alphanumeric() || letter == '-'),
                "{text}"
            );
            assert!(!skill.description.contains('\n'));
        }
    }
}
