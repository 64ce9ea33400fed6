//! What the dark pixels of a scan tell: which way up it is, how it slants, and where its rules are.

use image::{GrayImage, Luma, imageops};

use crate::layout::{Rect, Turns};

/// The steepest slant that is straightened, as a rise over a run: about five degrees.
const STEEPEST: f32 = 0.09;

/// A sample of the dark pixels.
pub(super) struct Ink {
    points: Vec<(f32, f32)>,
    side: f32,
    is_paper: bool,
}

/// Darker than this is ink.
fn threshold(picture: &GrayImage) -> u8 {
    let mut sample = Vec::from_iter(picture.iter().copied().step_by(97));
    let bright = sample.len() * 3 / 4;
    (u16::from(*sample.select_nth_unstable(bright).1) * 5 / 8) as u8
}

impl Ink {
    pub(super) fn of(picture: &GrayImage) -> Self {
        let (dark, width) = (threshold(picture), picture.width() as usize);
        let inked =
            picture.iter().enumerate().filter(|(_, shade)| **shade < dark).map(|(index, _)| index);
        let count = inked.clone().count();
        Self {
            points: inked
                .step_by(count / 100_000 + 1)
                .map(|index| ((index % width) as f32, (index / width) as f32))
                .collect(),
            side: picture.width().max(picture.height()) as f32,
            is_paper: dark > 90 && count * 5 < picture.len() && count > 300,
        }
    }

    /// How much ink lies in each row, for rows that rise by `slant`.
    fn rows(&self, sideways: bool, slant: f32) -> Vec<f32> {
        let mut rows = vec![0.0; (self.side * 1.3) as usize + 2];
        for &(x, y) in &self.points {
            let (along, down) = if sideways { (y, self.side - x) } else { (x, y) };
            rows[(down - along * slant + 0.15 * self.side) as usize] += 1.0;
        }
        rows
    }

    /// The slant at which lines of text stand out most, and by how much they do.
    fn sharpest(&self, sideways: bool) -> (f32, f32) {
        let lag = (self.side / 300.0) as usize + 1;
        let sharpness = |slant: f32| {
            let rows = self.rows(sideways, slant);
            (
                slant,
                rows.iter().zip(&rows[lag..]).map(|(one, next)| (one - next).powi(2)).sum::<f32>(),
            )
        };
        let best = |around: f32, step: f32| {
            (-10..=10)
                .map(|steps| sharpness(around + steps as f32 * step))
                .max_by(|one, other| one.1.total_cmp(&other.1))
                .unwrap_or_default()
        };
        best(best(0.0, STEEPEST / 10.0).0, STEEPEST / 100.0)
    }

    /// In Latin and Arabic script, more ink rises above the body of a line than hangs below it.
    /// Where that is not plain, a page that may be upright is taken to be.
    pub(super) fn tilt(&self) -> Turns {
        if !self.is_paper {
            return 0;
        }
        let (level, upright) = (self.sharpest(false), self.sharpest(true));
        let sideways = upright.1 > 2.0 * level.1;
        let rows = self.rows(sideways, if sideways { upright.0 } else { level.0 });
        let floor = rows.iter().copied().fold(0.0, f32::max) / 100.0;
        let (mut above, mut below, mut lines) = (0.0, 0.0, 0);
        for line in rows
            .split(|&ink| ink <= floor)
            .filter(|line| (8..(self.side / 15.0) as usize).contains(&line.len()))
        {
            let half = line.iter().copied().fold(0.0, f32::max) * 0.45;
            let body = line.iter().filter(|&&ink| ink >= half).count();
            if body * 3 > line.len() {
                above += line.iter().take_while(|&&ink| ink < half).sum::<f32>();
                below += line.iter().rev().take_while(|&&ink| ink < half).sum::<f32>();
                lines += 1;
            }
        }
        match sideways {
            true if lines >= 2 => {
                if above >= below {
                    1
                } else {
                    3
                }
            }
            false if lines >= 3 && below > 1.8 * above => 2,
            _ => 0,
        }
    }
}

/// Makes the paper white all over, whatever shadow lies on it or desk around it.
pub(super) fn evenly_lit(mut picture: GrayImage) -> GrayImage {
    let tile = picture.width().max(picture.height()) / 60 + 1;
    let mut paper = GrayImage::new(picture.width().div_ceil(tile), picture.height().div_ceil(tile));
    for (x, y, shade) in picture.enumerate_pixels().step_by(3) {
        let brightest = &mut paper[(x / tile, y / tile)].0[0];
        *brightest = shade[0].max(*brightest);
    }
    if paper.iter().any(|&shade| shade < 235) {
        let paper = imageops::resize(
            &paper,
            picture.width(),
            picture.height(),
            imageops::FilterType::Triangle,
        );
        picture.iter_mut().zip(paper.iter()).for_each(|(shade, &paper)| {
            *shade = (u32::from(*shade) * 255 / u32::from(paper.max(40))).min(255) as u8
        });
    }
    picture
}

pub(super) fn straightened(picture: GrayImage) -> GrayImage {
    let ink = Ink::of(&picture);
    let slant = ink.sharpest(false).0;
    if slant.abs() < 0.002 || !ink.is_paper {
        return picture;
    }
    let (sine, cosine) = slant.atan().sin_cos();
    let centre = (picture.width() as f32 / 2.0, picture.height() as f32 / 2.0);
    GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        let (x, y) = (x as f32 - centre.0, y as f32 - centre.1);
        imageops::interpolate_bilinear(
            &picture,
            centre.0 + x * cosine - y * sine,
            centre.1 + x * sine + y * cosine,
        )
        .unwrap_or(Luma([255]))
    })
}

/// Rubs out long thin lines, which make Tesseract pass over the text between them.
pub(super) fn take_rules(picture: &mut GrayImage) -> Vec<Rect> {
    let dark = threshold(picture).saturating_add(30);
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let (shortest, reach) = ((width.max(height) / 32).max(70), width.max(height) / 500 + 3);
    let mut runs = Vec::new();
    for (lines, length, along, across) in [(height, width, 1, width), (width, height, width, 1)] {
        let pixels = picture.as_raw();
        for line in reach..lines.saturating_sub(reach) {
            let mut start = 0;
            for end in (0..=length)
                .filter(|&end| end == length || pixels[line * across + end * along] >= dark)
            {
                let places = (start..end).map(|step| line * across + step * along);
                let is_thin = |place: &usize| {
                    pixels[place - reach * across] >= dark && pixels[place + reach * across] >= dark
                };
                if end - start >= shortest
                    && places.clone().filter(is_thin).count() * 10 > (end - start) * 7
                {
                    runs.push((
                        line * across + start * along,
                        line * across + (end - 1) * along,
                        along,
                        across,
                    ));
                }
                start = end + 1;
            }
        }
    }
    let point = |place: usize| ((place % width) as f32, (place / width) as f32);
    let pixels: &mut [u8] = picture;
    for &(first, last, along, across) in &runs {
        (first..=last).step_by(along).for_each(|place| {
            [place - across, place, place + across]
                .into_iter()
                .for_each(|place| pixels[place] = 255)
        });
    }
    runs.into_iter().map(|(first, last, ..)| Rect::between(point(first), point(last))).collect()
}
