//! From bytes to text, and back.

use std::io::{BufRead, BufReader, Read};

use alcove_protocol::{Context, Problem, Result};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::origin::Origin;

/// The detector is slow, and ASCII tells it nothing, so it sees this much from the first other byte.
const SAMPLE: u64 = 64 << 10;

/// A text file, with what it takes to save it again as it was saved.
pub struct Text {
    pub content: String,
    encoding: &'static Encoding,
    has_mark: bool,
    /// Some bytes were not valid, and saving would lose them.
    pub damaged: bool,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Self {
        Self::decode_as(bytes, detect(bytes).unwrap_or(UTF_8))
    }

    pub(crate) fn decode_as(bytes: &[u8], encoding: &'static Encoding) -> Self {
        let (content, encoding, damaged) = encoding.decode(bytes);
        Self {
            content: content.into_owned(),
            encoding,
            has_mark: Encoding::for_bom(bytes).is_some(),
            damaged,
        }
    }

    /// Fixed-width exports leave a few NULs in what is otherwise text.
    pub fn is_binary(&self) -> bool {
        let tolerated = if self.damaged || self.guessed_encoding().is_some() {
            0
        } else {
            self.content.len() / 20
        };
        self.content.matches('\0').count() > tolerated
    }

    /// The encoding's name, if it had to be guessed.
    pub fn guessed_encoding(&self) -> Option<&str> {
        (self.encoding != UTF_8 && !self.has_mark).then(|| self.encoding.name())
    }

    /// `content` in this file's encoding. The error names a character that the encoding lacks.
    pub fn encode(&self, content: &str) -> Result<Vec<u8>, String> {
        let marked = format!("{}{content}", if self.has_mark { "\u{feff}" } else { "" });
        let lacks = |letter: &char| self.encoding.encode(letter.encode_utf8(&mut [0; 4])).2;
        match self.encoding {
            encoding if encoding == UTF_8 => Ok(marked.into_bytes()),
            encoding if encoding == UTF_16LE => {
                Ok(marked.encode_utf16().flat_map(u16::to_le_bytes).collect())
            }
            encoding if encoding == UTF_16BE => {
                Ok(marked.encode_utf16().flat_map(u16::to_be_bytes).collect())
            }
            encoding => match encoding.encode(content) {
                (bytes, _, false) => Ok(bytes.into_owned()),
                _ => Err(format!(
                    "The file is saved as {}, which has no `{}`",
                    encoding.name(),
                    String::from_iter(content.chars().find(lacks))
                )),
            },
        }
    }
}

/// The encoding that the person named, or else the library's guess.
pub(crate) fn encoding_of(origin: &Origin, named: Option<&str>) -> Result<&'static Encoding> {
    let Some(name) = named else {
        return detect(BufReader::with_capacity(SAMPLE as usize, origin.open()?))
            .context("it cannot be read");
    };
    Encoding::for_label(name.as_bytes()).ok_or_else(|| {
        Problem::new(format!("there is no encoding called {name}"))
            .hint("Name one such as utf-8, windows-1252 or shift_jis.")
    })
}

fn detect(mut bytes: impl BufRead) -> std::io::Result<&'static Encoding> {
    if let Some((marked, _)) = Encoding::for_bom(bytes.fill_buf()?) {
        return Ok(marked);
    }
    while let chunk = bytes.fill_buf()?
        && !chunk.is_empty()
    {
        let (plain, length) = (Encoding::ascii_valid_up_to(chunk), chunk.len());
        if plain < length {
            bytes.consume(plain.saturating_sub(16));
            break;
        }
        bytes.consume(length);
    }
    let mut sample = Vec::new();
    let is_all = bytes.take(SAMPLE).read_to_end(&mut sample)? < SAMPLE as usize;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, is_all);
    Ok(detector.guess(None, Utf8Detection::Allow))
}

pub(crate) fn guess_note(encoding: &'static Encoding) -> Option<String> {
    (![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding))
        .then(|| format!("Not UTF-8: read as {}.", encoding.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_reads_the_same_and_saves_as_it_was() {
        let words = "Café Müller; Größe: 12 €\r\nRésumé für José\r\n";
        let utf16 = format!("\u{feff}{words}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let legacy = encoding_rs::WINDOWS_1252.encode(words).0.into_owned();
        for bytes in
            [words.as_bytes().to_vec(), format!("\u{feff}{words}").into_bytes(), utf16, legacy]
        {
            let text = Text::decode(&bytes);
            assert_eq!(text.content, words);
            assert_eq!(text.encode(words).unwrap(), bytes);
        }
    }

    #[test]
    fn legacy_text_is_recognised_even_after_much_ascii() {
        let texts = [
            (
                encoding_rs::WINDOWS_1250,
                "Zażółć gęślą jaźń. Faktura została wysłana do księgowości w środę.",
            ),
            (
                encoding_rs::WINDOWS_1251,
                "Счёт отправлен в бухгалтерию в среду, оплата ожидается завтра.",
            ),
            (encoding_rs::SHIFT_JIS, "請求書は水曜日に経理部へ送りました。"),
            (encoding_rs::GBK, "发票已于星期三寄给财务部门，请尽快付款。"),
        ];
        for (encoding, words) in texts {
            let words = "plain line\n".repeat(20_000) + words;
            assert!(
                Text::decode(&encoding.encode(&words).0).content == words,
                "{}",
                encoding.name()
            );
        }
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_named() {
        let text = Text::decode(&encoding_rs::WINDOWS_1252.encode("Résumé für José").0);
        assert!(text.encode("a → b").unwrap_err().contains('→'));
    }
}
