//! Reads the start of a GGUF file, from the disk or straight from the hub, for what decides
//! whether a model fits and loads.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};

/// Vocabularies make a header about 10 MB.
const LARGEST_HEADER: u64 = 256 << 20;
const LONGEST_KEPT_TEXT: u64 = 1024;
const LONGEST_KEPT_LIST: u64 = 1024;
const TEXT: u32 = 8;
const LIST: u32 = 9;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Header {
    pub architecture: String,
    pub longest_window: u32,
    /// Bytes of 16-bit keys and values.
    pub cache_per_token: u64,
    /// Whether it has a head that guesses the next few tokens.
    pub predicts_ahead: bool,
}

enum Value {
    Text(String),
    /// One number, or one for each layer.
    Numbers(Vec<u64>),
}

pub(crate) fn read_header(source: impl Read) -> io::Result<Header> {
    let mut source = source.take(LARGEST_HEADER);
    if &bytes(&mut source)? != b"GGUF" || u32::from_le_bytes(bytes(&mut source)?) < 2 {
        return Err(invalid("it is not a GGUF file"));
    }
    let _tensors = number(&mut source, 8)?;
    let mut facts = HashMap::new();
    for _ in 0..number(&mut source, 8)? {
        let key = text(&mut source)?;
        // The vocabulary comes after the model's shape, and is nearly all of the header.
        if key.starts_with("tokenizer.")
            && facts.keys().any(|key: &String| key.ends_with(".block_count"))
        {
            break;
        }
        let kind = number(&mut source, 4)? as u32;
        facts.insert(key, value(&mut source, kind)?);
    }
    let Some(Value::Text(architecture)) = facts.get("general.architecture") else {
        return Err(invalid("it names no architecture; if the model is in parts, name the first"));
    };
    let numbers = |name: &str| match facts.get(&format!("{architecture}.{name}")) {
        Some(Value::Numbers(numbers)) if !numbers.is_empty() => Some(&numbers[..]),
        _ => None,
    };
    let largest = |name: &str| numbers(name)?.iter().copied().max();
    let layers = largest("block_count").unwrap_or(0);
    // In a hybrid model only some layers attend, and only those keep a cache.
    let heads = match numbers("attention.head_count_kv")
        .or(numbers("attention.head_count"))
        .unwrap_or(&[0])
    {
        [heads] => {
            heads.saturating_mul(layers / largest("full_attention_interval").unwrap_or(1).max(1))
        }
        by_layer => by_layer.iter().fold(0, |sum: u64, &heads| sum.saturating_add(heads)),
    };
    let head_size = largest("embedding_length").unwrap_or(0)
        / largest("attention.head_count").unwrap_or(1).max(1);
    let width = |name| largest(name).unwrap_or(head_size);
    Ok(Header {
        longest_window: largest("context_length")
            .and_then(|length| length.try_into().ok())
            .filter(|&length| length > 0)
            .unwrap_or(u32::MAX),
        cache_per_token: heads
            .saturating_mul(
                width("attention.key_length").saturating_add(width("attention.value_length")),
            )
            .saturating_mul(2),
        predicts_ahead: largest("nextn_predict_layers").is_some_and(|layers| layers > 0),
        architecture: architecture.clone(),
    })
}

fn value(source: &mut impl Read, kind: u32) -> io::Result<Value> {
    match kind {
        TEXT => text(source).map(Value::Text),
        LIST => {
            let (kind, count) = (number(source, 4)? as u32, number(source, 8)?);
            let mut numbers = Vec::new();
            for position in 0..count {
                let item = if kind == TEXT {
                    text(source).map(|_| 0)?
                } else {
                    number(source, width(kind)?)?
                };
                numbers.extend((position < LONGEST_KEPT_LIST).then_some(item));
            }
            Ok(Value::Numbers(numbers))
        }
        _ => Ok(Value::Numbers(vec![number(source, width(kind)?)?])),
    }
}

fn width(kind: u32) -> io::Result<usize> {
    match kind {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        10..=12 => Ok(8),
        _ => Err(invalid("its header is damaged")),
    }
}

fn text(source: &mut impl Read) -> io::Result<String> {
    let length = number(source, 8)?;
    let mut start = vec![0; length.min(LONGEST_KEPT_TEXT) as usize];
    source.read_exact(&mut start)?;
    let rest = length - start.len() as u64;
    if io::copy(&mut source.take(rest), &mut io::sink())? < rest {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(String::from_utf8_lossy(&start).into_owned())
}

fn number(source: &mut impl Read, width: usize) -> io::Result<u64> {
    let mut buffer = [0; 8];
    source.read_exact(&mut buffer[..width])?;
    Ok(u64::from_le_bytes(buffer))
}

fn bytes(source: &mut impl Read) -> io::Result<[u8; 4]> {
    number(source, 4).map(|number| (number as u32).to_le_bytes())
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(facts: &[(&str, &[u32])]) -> Vec<u8> {
        let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
        let mut file =
            [&b"GGUF\x03\0\0\0"[..], &[0; 8], &(facts.len() as u64 + 1).to_le_bytes()].concat();
        file.extend([text("general.architecture"), TEXT.to_le_bytes().into(), text("m")].concat());
        for (name, numbers) in facts {
            file.extend(text(&format!("m.{name}")));
            if numbers.len() > 1 {
                file.extend(
                    [
                        &LIST.to_le_bytes()[..],
                        &4u32.to_le_bytes(),
                        &(numbers.len() as u64).to_le_bytes(),
                    ]
                    .concat(),
                );
            } else {
                file.extend(4u32.to_le_bytes());
            }
            file.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        }
        file
    }

    const HYBRID: &[(&str, &[u32])] = &[
        ("block_count", &[64]),
        ("context_length", &[262_144]),
        ("attention.head_count_kv", &[4]),
        ("attention.key_length", &[256]),
        ("attention.value_length", &[256]),
        ("full_attention_interval", &[4]),
    ];

    #[test]
    fn only_attending_layers_count_towards_the_cache() {
        let read = |facts| read_header(&header(facts)[..]).unwrap();
        assert_eq!(
            read(HYBRID),
            Header {
                architecture: "m".into(),
                longest_window: 262_144,
                cache_per_token: 64 << 10,
                predicts_ahead: false
            }
        );
        let by_layer: &[(&str, &[u32])] = &[
            ("block_count", &[3]),
            ("embedding_length", &[512]),
            ("attention.head_count", &[8]),
            ("attention.head_count_kv", &[0, 2, 0]),
        ];
        assert_eq!(read(by_layer).cache_per_token, 2 * 2 * 64 * 2);
    }

    #[test]
    fn a_cut_header_is_an_error_and_a_damaged_one_never_panics() {
        let whole = header(HYBRID);
        assert!((0..whole.len()).all(|end| read_header(&whole[..end]).is_err()));
        let mut random = fastrand::Rng::with_seed(5);
        let refused = (0..3000).filter(|_| {
            let mut damaged = whole.clone();
            (0..3).for_each(|_| damaged[random.usize(..whole.len())] = random.u8(..));
            read_header(&damaged[..]).is_err()
        });
        assert!(refused.count() > 1000);
    }
}
