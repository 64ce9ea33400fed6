//! What has a fixed form, and mostly a check digit.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Finding, Kind};

type Check = fn(&str) -> bool;

/// Where a pattern has a group, that alone is the finding. `\b`, `\d` and `\w` are ASCII's.
const PATTERNS: &[(Kind, &str, Check)] = &[
    (Kind::Email, r"[\pL\d][\pL\d._%+'-]*@[\pL\d-]+(?:\.[\pL\d-]+)*\.\pL{2,}", |text| {
        !text.starts_with("git@")
    }),
    (Kind::Card, r"\b(?:\d{4}[ -]\d{4,6}[ -]\d{4,5}(?:[ -]\d{4})?|[2-6]\d{11,18})\b", passes_luhn),
    (Kind::Iban, r"\b[A-Za-z]{2}\d\d[A-Za-z\d]{11,30}\b", is_iban),
    (Kind::Iban, r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?\b", is_iban),
    // The United States, the United Kingdom, Spain, France, Italy and Brazil.
    (Kind::Id, r"\b\d{3}-\d\d-\d{4}\b", |text| !text.starts_with("000")),
    (Kind::Id, r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b", |_| true),
    (Kind::Id, r"\b\d{8}-?[A-Z]\b", |text| {
        text.as_bytes().last()
            == b"TRWAGMYFPDXBNJZSQVHLCKE".get(remainder(digits(text), 23) as usize)
    }),
    (Kind::Id, r"\b[12] ?\d\d ?\d\d ?\d\d ?\d{3} ?\d{3} ?\d\d\b", |text| {
        97 - remainder(digits(text).take(13), 97) == remainder(digits(text).skip(13), 100)
    }),
    (
        Kind::Id,
        r"\b[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]\b|\b\d{3}\.\d{3}\.\d{3}-\d\d\b",
        |_| true,
    ),
    (
        Kind::Phone,
        r"(?:^|[^\w])(\+[1-9]\d{0,2}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d){6,12})\b",
        |text| text.matches('.').count() != 1 && digits(text).count() >= 9,
    ),
    (Kind::Phone, r"(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}(?:x\d{1,5})?\b", |_| true),
    (
        Kind::Address,
        r"\b\d{1,5},? (?:\p{Lu}[\pL.'-]* ){1,3}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Boulevard|Blvd|Square|Place|Terrace)\b",
        |_| true,
    ),
    (
        Kind::Address,
        r"\b(?:\d{1,5},? (?i:rue|avenue|boulevard|chemin)|Calle|Avenida|Rua|Piazza|Viale) (?:\p{Ll}{2,3} ){0,2}\p{Lu}\pL+",
        |_| true,
    ),
    (
        Kind::Address,
        r"\p{Lu}[\pL-]+ ?(?i:stra(?:ß|ss)e|str\.|gasse|weg|platz|straat|laan|gatan|vägen|vej|veien|katu) \d{1,4}\b",
        |_| true,
    ),
    (
        Kind::Address,
        r"\b(?:(?:Apt\.?|Suite|P\.? ?O\.? Box) \d{1,5}|(?i:(?:PSC|Unit) \d{1,5},? Box \d{1,5}|[ADF]PO A[AEP] \d{5}))\b",
        |_| true,
    ),
    (Kind::Host, r"\b\d{1,3}(?:\.\d{1,3}){3}\b", is_another_machine),
    (Kind::Host, r"(?i)\b[\da-f]{3,4}(?:::?[\da-f]{1,4}){1,7}\b", is_another_machine),
    (Kind::Host, r"(?i)\b[\da-f]{2}(?::[\da-f]{2}){5}\b", |_| true),
    (Kind::User, r"(?:/home/|[/\\]Users[/\\]+)([\pL\w][\pL\w.-]*)", |name| {
        !["user", "Public", "Shared"].contains(&name)
    }),
    (
        Kind::Secret,
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)",
        |_| true,
    ),
    (
        Kind::Secret,
        r"\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|xox[a-z]-|AIza|[sr]k[-_])[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        |text| text.contains(|sign: char| sign.is_ascii_digit() || sign.is_uppercase()),
    ),
    (Kind::Secret, r"[A-Za-z\d+/_-]{32,}={0,2}", is_opaque),
    (Kind::Secret, r"://[^\s/:@]*:([^\s/]+)@", |_| true),
    (Kind::Secret, r"\b(?:Bearer|Authorization: Basic) ([\w.~+/=-]{12,})", |_| true),
    (
        Kind::Secret,
        r#"(?i)(?:passw(?:or)?d|secret|token|(?:api|access|secret)[_-]?key)["']? *[:=] *["']([^"'\n]{4,})["']"#,
        |value| !value.starts_with(['$', '{', '<']),
    ),
    (
        Kind::Secret,
        r#"(?i)(?:passw(?:or)?d|secret|token|(?:api|access|secret)[_-]?key)(?:=|: )([^\s"'&,;]{6,})"#,
        |value| {
            value.contains(|sign: char| sign.is_ascii_digit()) && !value.contains(['(', '[', '<'])
        },
    ),
];

static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        Regex::new(
            &pattern
                .replace(r"\b", r"(?-u:\b)")
                .replace(r"\d", "[0-9]")
                .replace(r"\w", "[0-9A-Za-z_]"),
        )
        .expect("it is tested")
    };
    PATTERNS.iter().map(|(_, pattern, _)| compile(pattern)).collect()
});

fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> {
    text.chars().filter_map(|sign| sign.to_digit(10))
}

/// Of the numbers written one after another. Each has one digit or two.
fn remainder(numbers: impl Iterator<Item = u32>, divisor: u32) -> u32 {
    numbers.fold(0, |rest, number| (rest * if number > 9 { 100 } else { 10 } + number) % divisor)
}

fn passes_luhn(text: &str) -> bool {
    let weighted =
        digits(text).rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    weighted.map(|product| product / 10 + product % 10).sum::<u32>().is_multiple_of(10)
}

fn is_iban(text: &str) -> bool {
    let signs = text[4..].chars().chain(text[..4].chars());
    remainder(signs.filter_map(|sign| sign.to_digit(36)), 97) == 1
}

/// A key or Base64 changes between digits, capitals and small letters far more often than a name does.
fn is_opaque(text: &str) -> bool {
    let signs = text.bytes().filter(u8::is_ascii_alphanumeric);
    let classes =
        Vec::from_iter(signs.map(|sign| (sign.is_ascii_digit(), sign.is_ascii_uppercase())));
    let changes = classes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    [(true, false), (false, true), (false, false)].iter().all(|class| classes.contains(class))
        && changes * 20 > text.len() * 9
}

fn is_another_machine(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok_and(|address| !address.is_loopback() && !address.is_unspecified())
}

pub(crate) fn findings(text: &str) -> impl Iterator<Item = Finding> {
    COMPILED.iter().zip(PATTERNS).flat_map(move |(pattern, &(kind, _, is_valid))| {
        let found = pattern.captures_iter(text).filter_map(|groups| groups.iter().flatten().last());
        found
            .filter(move |found| is_valid(found.as_str()))
            .map(move |found| Finding { place: found.range(), kind })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        let all = crate::finding::merged(findings(text).collect());
        all.into_iter().map(|finding| &text[finding.place]).collect()
    }

    #[test]
    fn each_form_is_found_whole_and_alone() {
        let cases = [
            ("to <", "josé.o'neil@mail.example.org", ">."),
            ("卡", "4111 1111 1111 1111", "号"),
            ("IBAN ", "DE89 3704 0044 0532 0130 00", " now"),
            ("", "gb82west12345698765432", "."),
            ("DNI ", "12345678Z", ""),
            ("NIR ", "1 84 12 76 451 089 46", ""),
            ("call ", "+44 (0)20 7946 0958", ", or"),
            ("at ", "Lindenstraße 12", " in"),
            ("at ", "221 Baker Street", " in"),
            ("from ", "203.0.113.7", ":8080"),
            ("[", "2001:db8::8a2e:7334", "]"),
            (r"C:\\Users\\", "m.okafor", r"\\Desktop"),
            ("postgres://app:", "p@ss", "@localhost/db"),
            ("cut off ", "VGhlIGJvYXJkIHdpbGwgYnV5IFpldGEgTGFicw==", "\n"),
            ("DB_PASSWORD=", "hunter22", " run"),
            ("", "-----BEGIN RSA PRIVATE KEY-----\nMIIB cut off", ""),
        ];
        for (before, value, after) in cases {
            assert_eq!(found(&format!("{before}{value}{after}")), [value]);
        }
    }

    #[test]
    fn code_logs_and_wrong_check_digits_are_left() {
        let text = "2026-03-01 12:30:45.123 +0100 127.0.0.1 std::fs::read ts=1767225600004 v1.2.3 +1234567.25
            token = next(tokens); password: String, 4111 1111 1111 1112 DE88 3704 0044 0532 0130 00
            AbstractSingletonProxyFactoryBean2Test data/Reports2026/Q3/FinalVersion/by_region
            12345678A git@example.org /usr/lib sk-learn-is-a-library-for-python api_key=\"${KEY}\"";
        assert_eq!(found(text), [""; 0]);
    }
}
