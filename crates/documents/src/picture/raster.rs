//! Image files, and the pictures inside other files.

use std::io::Cursor;

use alcove_protocol::{Problem, Result};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Rgb, RgbImage, imageops};
use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

use super::Region;
use crate::content::Content;
use crate::document::{Page, Pager, Sight, Source, Unit};
use crate::origin::damaged;

const MOST_PIXELS: u64 = 250_000_000;
/// Enlarging helps Tesseract and a zoom with small print, up to a point.
const MOST_ENLARGED: f32 = 2.0;
const MOST_TIFF_PAGES: usize = 10_000;

pub(crate) struct ImageFile {
    bytes: Vec<u8>,
    /// Of a TIFF, where each page's directory lies.
    directories: Vec<u64>,
    /// How much taller than wide its pixels are, as a fax's are.
    stretch: f32,
}

impl ImageFile {
    pub(crate) fn open(bytes: Vec<u8>) -> Result<Self> {
        decoder(&bytes)?;
        // The decoder would fill what is missing with grey.
        if bytes.starts_with(b"\xff\xd8")
            && !bytes[bytes.len() / 4..].windows(2).rev().any(|mark| mark == b"\xff\xd9")
        {
            return Err(damaged("its end is missing"));
        }
        let (mut directories, mut stretch) = (Vec::new(), 1.0);
        if let Ok(mut tiff) = tiff::decoder::Decoder::new(Cursor::new(&bytes)) {
            if let [Ok(Value::Rational(across, per)), Ok(Value::Rational(down, per_down))] =
                [Tag::XResolution, Tag::YResolution].map(|tag| tiff.get_tag(tag))
            {
                stretch =
                    (across as f32 * per_down as f32 / (per as f32 * down as f32)).clamp(0.25, 4.0);
            }
            directories.extend(tiff.ifd_pointer().map(|pointer| pointer.0));
            while directories.len() < MOST_TIFF_PAGES
                && tiff.more_images()
                && tiff.next_image().is_ok()
            {
                directories.extend(tiff.ifd_pointer().map(|pointer| pointer.0));
            }
        }
        Ok(Self { bytes, directories, stretch })
    }

    /// The decoder reads a TIFF's first page only, so the header is pointed at the one wanted.
    fn page(&self, number: usize) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        if let Some(&offset) = self.directories.get(number - 1) {
            match bytes[..4] {
                [b'I', b'I', 42, 0] => bytes[4..8].copy_from_slice(&(offset as u32).to_le_bytes()),
                [b'M', b'M', 0, 42] => bytes[4..8].copy_from_slice(&(offset as u32).to_be_bytes()),
                [b'I', ..] => bytes[8..16].copy_from_slice(&offset.to_le_bytes()),
                _ => bytes[8..16].copy_from_slice(&offset.to_be_bytes()),
            }
        }
        bytes
    }
}

impl Source for ImageFile {
    fn unit(&self) -> Unit {
        if self.count() > 1 { Unit::Page } else { Unit::Part }
    }

    fn count(&self) -> usize {
        self.directories.len().max(1)
    }

    fn pager(&self) -> Pager<'_> {
        Box::new(|number, _| {
            let (width, height) = decoder(&self.page(number))?.dimensions();
            Ok(Page {
                sight: Some(Sight::Scan),
                ..Page::of([Content::Note(format!("An image of {width} x {height} pixels."))])
            })
        })
    }

    fn render(&self, number: usize, region: Region, pixels: usize) -> Result<RgbImage> {
        let mut picture = decode(&self.page(number))?;
        if (self.stretch - 1.0).abs() > 0.2 {
            picture = imageops::resize(
                &picture,
                picture.width(),
                (picture.height() as f32 * self.stretch).ceil() as u32,
                imageops::FilterType::Triangle,
            );
        }
        Ok(fit(picture, region, pixels))
    }
}

fn failed(error: ImageError) -> Problem {
    match error {
        ImageError::Unsupported(_) => {
            Problem::new("its picture is of a kind that Alcove cannot decode")
                .hint("Convert it to PNG or JPEG.")
        }
        other => damaged(other),
    }
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder + '_> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(damaged)?;
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(failed)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        let cause = format!(
            "it has {width} x {height} pixels, and the limit is {} million",
            MOST_PIXELS / 1_000_000
        );
        return Err(Problem::new(cause).hint("Scale it down first."));
    }
    Ok(decoder)
}

/// As the camera was held, and on white where it is transparent.
pub(crate) fn decode(bytes: &[u8]) -> Result<RgbImage> {
    let mut decoder = decoder(bytes)?;
    let orientation = decoder.orientation().map_err(failed)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(failed)?;
    picture.apply_orientation(orientation);
    if !picture.has_alpha() {
        return Ok(picture.into_rgb8());
    }
    let picture = picture.into_rgba8();
    Ok(RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0.map(u16::from);
        Rgb([red, green, blue].map(|channel| 255 - ((255 - channel) * alpha / 255) as u8))
    }))
}

pub(crate) fn fit(picture: RgbImage, region: Region, pixels: usize) -> RgbImage {
    let part = region.of((picture.width() as f32, picture.height() as f32));
    let [width, height] = [part.width(), part.height()].map(|side| side.max(1.0));
    let scale = (pixels as f32 / (width * height)).sqrt().min(MOST_ENLARGED);
    let picture = DynamicImage::from(picture).crop_imm(
        part.left as u32,
        part.top as u32,
        width as u32,
        height as u32,
    );
    if (1.0..1.4).contains(&scale) {
        return picture.into_rgb8();
    }
    let [width, height] = [width, height].map(|side| ((side * scale) as u32).max(1));
    picture.resize_exact(width, height, imageops::FilterType::CatmullRom).into_rgb8()
}

/// One below the other.
pub(crate) fn stack(pictures: &[RgbImage]) -> RgbImage {
    const GAP: u32 = 16;
    let width = pictures.iter().map(RgbImage::width).max().unwrap_or(1);
    let mut sheet = RgbImage::from_pixel(
        width,
        pictures.iter().map(|picture| picture.height() + GAP).sum(),
        Rgb([255; 3]),
    );
    let mut top = 0;
    for picture in pictures {
        imageops::replace(&mut sheet, picture, 0, top);
        top += i64::from(picture.height() + GAP);
    }
    sheet
}
