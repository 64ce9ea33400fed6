//! A text file, with what it takes to save it again as it was saved.

use std::fs;

use bytesize::{ByteSize, MB};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{Verdict, resolve, trouble};

const LARGEST_FILE: u64 = 500 * MB;
/// The detector is slow, and ASCII tells it nothing, so it sees this much from the first other byte.
const SAMPLE: usize = 64 << 10;

pub(super) struct Text {
    pub content: String,
    encoding: &'static Encoding,
    has_mark: bool,
    /// Some bytes were not valid, and saving would lose them.
    pub damaged: bool,
}

impl Text {
    pub(super) fn load(path: &str) -> Result<Self, Verdict> {
        let status = fs::metadata(resolve(path)).map_err(|error| trouble(path, &error))?;
        let size = ByteSize(status.len()).display().si();
        if !status.is_file() && !status.is_dir() {
            return Err(Verdict::Failed(format!("{path} is a pipe or a device, not a file.")));
        }
        if status.len() > LARGEST_FILE {
            return Err(Verdict::Failed(format!(
                "{path} is {size}, too large for this tool. Use bash: head, grep or sed."
            )));
        }
        let bytes = fs::read(resolve(path)).map_err(|error| trouble(path, &error))?;
        let text = Self::decode(&bytes);
        if text.content.contains('\0') || bytes.starts_with(b"%PDF-") {
            return Err(Verdict::Failed(format!(
                "{path} ({size}) is not a text file. Examine it with a program, through bash."
            )));
        }
        Ok(text)
    }

    fn decode(bytes: &[u8]) -> Self {
        let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
        let end = bytes.len().min(start + SAMPLE);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[start..end], end == bytes.len());
        let (content, encoding, damaged) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
        Self {
            content: content.into_owned(),
            encoding,
            has_mark: Encoding::for_bom(bytes).is_some(),
            damaged,
        }
    }

    /// `content` in this file's encoding. The error names a character that the encoding lacks.
    pub(super) fn encode(&self, content: &str) -> Result<Vec<u8>, String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_reads_the_same_and_saves_as_it_was() {
        let words = "Café Müller; Größe: 12 €\r\nRésumé für José\r\n";
        let utf16 = format!("\u{feff}{words}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [
            words.as_bytes().to_vec(),
            format!("\u{feff}{words}").into_bytes(),
            utf16,
            encoding_rs::WINDOWS_1252.encode(words).0.into_owned(),
        ] {
            let text = Text::decode(&bytes);
            assert_eq!(text.content, words);
            assert_eq!(text.encode(words).unwrap(), bytes);
        }
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_named() {
        let text = Text::decode(&encoding_rs::WINDOWS_1252.encode("Résumé für José").0);
        assert!(text.encode("a → b").unwrap_err().contains('→'));
    }
}
