use hayro::hayro_syntax::object::{self, Dict};

/// PDFDocEncoding from 0x80 to 0xa0. The rest of it is Latin-1.
const UPPER_SIGNS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub(super) fn text_at(dictionary: &Dict<'_>, key: &str) -> Option<String> {
    Some(text(dictionary.get::<object::String<'_>>(key)?.as_bytes()))
}

pub(super) fn text(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into_owned();
    }
    let sign = |byte: u8| UPPER_SIGNS.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|&byte| sign(byte).unwrap_or(byte.into())).collect()
}
