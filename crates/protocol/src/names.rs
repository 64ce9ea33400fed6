//! File names as text. A byte that is not UTF-8 is written `\xe9`, so that two names never look
//! the same and the text leads back to its file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

pub fn to_text(name: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in name.as_ref().as_encoded_bytes().utf8_chunks() {
        let mut pieces = chunk.valid().split('\\');
        text.extend(pieces.next());
        for piece in pieces {
            text += if escaped_byte(piece).is_some() { "\\x5c" } else { "\\" };
            text += piece;
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text
}

pub fn to_path(text: &str) -> PathBuf {
    let mut pieces = text.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (byte, rest) = escaped_byte(piece).unwrap_or((b'\\', piece));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    OsString::from_vec(bytes).into()
}

/// Reads what follows a backslash.
fn escaped_byte(piece: &str) -> Option<(u8, &str)> {
    let (digits, rest) = piece.strip_prefix('x')?.split_at_checked(2)?;
    let byte = u8::from_str_radix(digits, 16).ok()?;
    (byte == b'\\' || !byte.is_ascii()).then_some((byte, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_comes_back_from_its_text_and_usual_ones_are_their_own() {
        let pieces: [&[u8]; 7] = [b"\\", b"x", b"5c", b"e9", b"\xe9", b"\xc3", "é".as_bytes()];
        for number in 0..7usize.pow(5) {
            let bytes = [0, 1, 2, 3, 4].map(|place| pieces[number / 7usize.pow(place) % 7]);
            let name = OsString::from_vec(bytes.concat());
            assert_eq!(to_path(&to_text(&name)).into_os_string(), name);
        }
        assert_eq!(to_text("a\\b\n語\\x41"), "a\\b\n語\\x41");
        assert_eq!(to_text(OsString::from_vec(b"caf\xe9".into())), "caf\\xe9");
    }
}
