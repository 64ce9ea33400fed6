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
    pub hash: String,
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
        // Fixed-width exports leave a few NULs in what is otherwise good UTF-8.
        let tolerated = if text.damaged || text.guessed_encoding().is_some() {
            0
        } else {
            text.content.len() / 20
        };
        if text.content.matches('\0').count() > tolerated || bytes.starts_with(b"%PDF-") {
            return Err(Verdict::Failed(format!(
                "{path} ({size}) is not a text file. Examine it with a program, through bash."
            )));
        }
        Ok(text)
    }

    fn decode(bytes: &[u8]) -> Self {
        let (content, encoding, damaged) = detect(bytes).decode(bytes);
        Self {
            content: content.into_owned(),
            hash: super::guard::hash(bytes),
            encoding,
            has_mark: Encoding::for_bom(bytes).is_some(),
            damaged,
        }
    }

    /// The encoding's name, if it had to be guessed.
    pub(super) fn guessed_encoding(&self) -> Option<&str> {
        (self.encoding != UTF_8 && !self.has_mark).then(|| self.encoding.name())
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

fn detect(bytes: &[u8]) -> &'static Encoding {
    // One stray byte would make the detector rule UTF-8 out, and garble all the rest.
    let votes = bytes.utf8_chunks().map(|chunk| {
        chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count() as i64
            - 2 * i64::from(!chunk.invalid().is_empty())
    });
    if votes.sum::<i64>() >= 0 {
        return UTF_8;
    }
    let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
    let end = bytes.len().min(start + SAMPLE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    // Without a hint, the pound signs of a price list are taken for the Polish Ł.
    let prices = bytes[start..end]
        .windows(2)
        .filter(|pair| pair[0] == 0xa3 && pair[1].is_ascii_digit())
        .count();
    let is_british = prices * 4 >= bytes[start..end].iter().filter(|byte| !byte.is_ascii()).count();
    detector.guess(is_british.then_some(b"uk"), Utf8Detection::Deny)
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
    fn scant_evidence_and_stray_bytes_garble_nothing() {
        let prices = "Widget 1,£1.50\n".repeat(40);
        let texts = [
            (encoding_rs::WINDOWS_1252, &*prices),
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
            assert_eq!(Text::decode(&encoding.encode(words).0).content, words);
        }
        let stray = Text::decode(&["Müller 5 €".as_bytes(), b"\xa0"].concat());
        assert!(stray.damaged && stray.content.starts_with("Müller 5 €"));
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_named() {
        let text = Text::decode(&encoding_rs::WINDOWS_1252.encode("Résumé für José").0);
        assert!(text.encode("a → b").unwrap_err().contains('→'));
    }
}
