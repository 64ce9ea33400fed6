//! Pages as pixels: for a model to look at, or for Tesseract to read.

mod ink;
mod raster;
mod region;
mod tesseract;

use std::path::PathBuf;

use alcove_protocol::{Context, Image, Result};
use base64::Engine;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{GrayImage, ImageBuffer, ImageFormat, Pixel, imageops};

use crate::content::{Content, Label};
use crate::document::{Page, Source};
use crate::layout::{self, Turns};
use ink::Ink;
pub(crate) use raster::{ImageFile, decode, fit, stack};
pub use region::Region;

/// As Qwen counts: a token for each 32 x 32 pixels.
const PIXELS_A_TOKEN: usize = 32 * 32;
const PIXELS_TO_JUDGE_TILT: usize = 2_000_000;
/// An A4 page at 300 dots an inch.
const PIXELS_TO_RECOGNISE: usize = 8_700_000;

pub(crate) fn for_model(
    source: &dyn Source,
    number: usize,
    region: Region,
    tokens: usize,
) -> Result<Image> {
    let tilt = match source.tilt(number) {
        Some(tilt) => tilt,
        None => Ink::of(&in_grey(source, number, PIXELS_TO_JUDGE_TILT)?).tilt(),
    };
    let picture =
        unturned(source.render(number, region.turned(tilt), tokens * PIXELS_A_TOKEN)?, tilt);
    let encode = |format: ImageFormat| {
        let mut bytes = Vec::new();
        match format {
            ImageFormat::Png => picture.write_with_encoder(PngEncoder::new_with_quality(
                &mut bytes,
                CompressionType::Level(2),
                FilterType::Up,
            )),
            _ => picture.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 90)),
        }
        .map(|()| (format, bytes))
    };
    // PNG keeps small print sharp, but is several times too large for a scan or a photo.
    let encoded = encode(ImageFormat::Png).and_then(|png| {
        if png.1.len() < picture.len() / 10 { Ok(png) } else { encode(ImageFormat::Jpeg) }
    });
    let (format, bytes) = encoded.context("its picture cannot be encoded")?;
    Ok(Image {
        media_type: format.to_mime_type().to_owned(),
        base64: base64::engine::general_purpose::STANDARD.encode(bytes).into(),
        tokens: (picture.width().div_ceil(32) * picture.height().div_ceil(32)) as usize,
    })
}

fn in_grey(source: &dyn Source, number: usize, pixels: usize) -> Result<GrayImage> {
    Ok(ink::evenly_lit(imageops::grayscale(&source.render(number, Region::WHOLE, pixels)?)))
}

fn unturned<P: Pixel + 'static>(
    picture: ImageBuffer<P, Vec<P::Subpixel>>,
    turns: Turns,
) -> ImageBuffer<P, Vec<P::Subpixel>> {
    match turns % 4 {
        0 => picture,
        1 => imageops::rotate270(&picture),
        2 => imageops::rotate180(&picture),
        _ => imageops::rotate90(&picture),
    }
}

/// Fills `page` with the words that Tesseract finds, or says why it is not read.
pub(crate) fn recognise(
    source: &dyn Source,
    number: usize,
    page: &mut Page,
    program: &dyn Fn() -> Result<PathBuf>,
    language: Option<&str>,
) {
    let reading = program().and_then(|program| {
        tesseract::read(&program, in_grey(source, number, PIXELS_TO_RECOGNISE)?, language)
    });
    match reading {
        Ok(reading) => {
            let doubt = match &reading.doubtful[..] {
                _ if !reading.is_clear() => " The print is poor: expect mistakes.".to_owned(),
                [] => String::new(),
                figures => format!(
                    " It is unsure of {}.",
                    crate::wording::listed(
                        figures.iter().map(|figure| format!("\"{figure}\"")),
                        10
                    )
                ),
            };
            let note = Content::Note(format!("A scan, read by OCR ({}).{doubt}", reading.language));
            // The text that the page did have is in the picture too. Its comments are not.
            page.blocks.retain(|block| block.place.is_none());
            let read = layout::read(reading.marks)
                .blocks
                .into_iter()
                .filter(|block| block.place.is_none_or(|place| place.label != Label::Picture));
            page.blocks.splice(0..0, std::iter::once(note.into()).chain(read));
        }
        Err(problem) => page.unread = Some(problem),
    }
}
