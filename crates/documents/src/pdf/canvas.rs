//! Takes down what a page paints, in place of painting it.

use hayro::hayro_interpret::font::{Glyph as Painted, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Resources;
use hayro::kurbo::{self, Affine, BezPath, PathEl, Point, Shape};
use unicode_normalization::UnicodeNormalization;

use super::fonts::Looks;
use super::strings::text_at;
use super::visibility::{Ink, Sheet};
use crate::layout::{Fill, Glyph, Look, Marks, Rect, median, runs_leftward};

/// The thickest bar, in points, that counts as a line.
const THICKEST_STROKE: f32 = 3.2;
const UNITS_PER_EM: f64 = 1000.0;

pub(super) struct Canvas<'a, 'b> {
    marks: Marks,
    sheet: Sheet,
    looks: &'b mut Looks<'a>,
    resources: &'b Resources<'a>,
    clips: Vec<Rect>,
    /// For each open group, whether what lies under it shows through.
    see_through: Vec<bool>,
    /// For each open stretch of marked content: its first glyph, and the text that it stands for.
    stretches: Vec<(usize, Option<String>)>,
}

pub(super) fn rect(bounds: kurbo::Rect) -> Rect {
    Rect::between((bounds.x0 as f32, bounds.y0 as f32), (bounds.x1 as f32, bounds.y1 as f32))
}

impl<'a, 'b> Canvas<'a, 'b> {
    pub(super) fn new(page: Rect, looks: &'b mut Looks<'a>, resources: &'b Resources<'a>) -> Self {
        Self {
            marks: Marks { page, ..Marks::default() },
            sheet: Sheet::default(),
            looks,
            resources,
            clips: Vec::new(),
            see_through: Vec::new(),
            stretches: Vec::new(),
        }
    }

    pub(super) fn finish(mut self) -> Marks {
        self.sheet.mark_hidden(&mut self.marks);
        self.marks
    }

    fn clip(&self) -> Rect {
        self.clips.last().copied().unwrap_or(self.marks.page)
    }

    fn clipped(&self, bounds: Rect) -> Option<Rect> {
        Some(bounds.within(self.clip().grown(0.5)))
            .filter(|seen| seen.width() >= 0.0 && seen.height() >= 0.0)
    }

    /// Shares out the glyph's width among the letters that it stands for.
    fn write(&mut self, text: &str, glyph: Glyph) {
        let mut letters: Vec<char> = Vec::new();
        for letter in text.chars() {
            match letter {
                '\u{2f00}'..='\u{2fdf}'
                | '\u{fb00}'..='\u{fdff}'
                | '\u{fe10}'..='\u{fe4f}'
                | '\u{fe70}'..='\u{fefc}' => letters.extend(letter.nfkc()),
                '\u{ad}' => letters.push('-'),
                _ if letter.is_control() && !letter.is_whitespace() => {
                    letters.push(char::REPLACEMENT_CHARACTER)
                }
                _ => letters.push(letter),
            }
        }
        if letters.iter().copied().any(runs_leftward) {
            letters.reverse();
        }
        let advance = glyph.advance / letters.len() as f32;
        let (x, y) = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)][usize::from(glyph.turns)];
        self.marks.glyphs.extend(letters.into_iter().enumerate().map(|(index, letter)| {
            let along = advance * index as f32;
            Glyph {
                letter,
                advance,
                origin: (glyph.origin.0 + x * along, glyph.origin.1 + y * along),
                ..glyph
            }
        }));
    }

    fn add_shape(
        &mut self,
        corners: &[Point],
        is_curved: bool,
        colour: Option<[u8; 4]>,
        props: &DrawProps<'a>,
        mode: &DrawMode,
    ) {
        let bounds =
            Rect::around(corners.iter().map(|&point| rect(kurbo::Rect::from_points(point, point))));
        let Some(seen) = self.clipped(bounds).filter(|_| corners.len() > 1) else { return };
        let sides = corners.windows(2).map(|side| rect(kurbo::Rect::from_points(side[0], side[1])));
        let is_straight = |side: Rect| {
            side.width().min(side.height()) < 0.6 + 0.005 * side.width().max(side.height())
        };
        let is_square_cornered = !is_curved && sides.clone().all(is_straight);
        if let DrawMode::Stroke(pen) = mode {
            let width = pen.line_width * props.transform.determinant().abs().sqrt() as f32;
            if width > THICKEST_STROKE {
                self.sheet.cover(seen.grown(width / 2.0), None, self.marks.glyphs.len());
            }
            // A box with round corners is still a box.
            let straight: f32 = sides
                .clone()
                .filter(|side| is_straight(*side))
                .map(|side| side.width() + side.height())
                .sum();
            if is_square_cornered
                || is_curved && straight > 1.5 * (bounds.width() + bounds.height())
            {
                let seen: Vec<_> = sides
                    .filter(|side| is_straight(*side))
                    .filter_map(|side| self.clipped(side))
                    .collect();
                return self.marks.strokes.extend(seen);
            }
        } else if seen.width().min(seen.height()) <= THICKEST_STROKE && !is_curved {
            return self.marks.strokes.push(seen);
        } else if let Some([red, green, blue, alpha]) =
            colour.filter(|_| is_square_cornered && corners.len() <= 6)
        {
            let is_opaque = alpha == u8::MAX
                && props.soft_mask.is_none()
                && props.blend_mode == BlendMode::Normal
                && !self.see_through.contains(&true);
            self.sheet.cover(
                seen,
                is_opaque.then_some([red, green, blue]),
                self.marks.glyphs.len(),
            );
            return self.marks.fills.push(Fill { bounds: seen, colour: [red, green, blue] });
        } else {
            self.sheet.cover(seen, None, self.marks.glyphs.len());
        }
        self.marks.curves.push(seen);
    }
}

fn colour(paint: &Paint<'_>) -> Option<[u8; 4]> {
    match paint {
        Paint::Color(colour) => Some(colour.to_rgba().to_rgba8()),
        Paint::Pattern(_) => None,
    }
}

impl<'a> Device<'a> for Canvas<'a, '_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let start = self.marks.glyphs.len();
        let look = match run.glyphs().first().map(|glyph| &**glyph) {
            Some(Painted::Outline(glyph)) => self.looks.of(glyph, self.resources),
            _ => Look::default(),
        };
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        for painted in run.glyphs() {
            let mut buffer = [0; 4];
            let unicode = painted.as_unicode();
            let text = match &unicode {
                Some(BfString::Char(letter)) => letter.encode_utf8(&mut buffer),
                Some(BfString::String(text)) => text.as_str(),
                None if painted.char_code() == 32 => " ",
                None => "\u{fffd}",
            };
            let width = match &**painted {
                Painted::Outline(glyph) => glyph.advance_width(),
                Painted::Type3(glyph) => glyph.advance_width(),
            };
            match placed(
                props.transform * painted.transform(),
                width.unwrap_or(500.0),
                is_vertical,
                look,
            ) {
                Some(glyph) => match &**painted {
                    Painted::Outline(outline) if is_raised(outline, text) => {
                        self.write(text, raised(glyph))
                    }
                    _ => self.write(text, glyph),
                },
                None if matches!(mode, DrawMode::Stroke(_))
                    && self.marks.slanted.ends_with(text) => {}
                None => self.marks.slanted += text,
            }
        }
        if !self.marks.slanted.is_empty()
            && start == self.marks.glyphs.len()
            && run.glyphs().len() > 1
        {
            self.marks.slanted.push(' ');
        }
        let (earlier, glyphs) = self.marks.glyphs.split_at_mut(start);
        // Filling a run and then stroking it makes a bold of a font that has none.
        let filled = start.checked_sub(glyphs.len()).map(|first| &mut earlier[first..]);
        let is_again = |filled: &&mut [Glyph]| {
            filled.iter().zip(&*glyphs).all(|(one, other)| one.origin == other.origin)
        };
        if let Some(filled) =
            filled.filter(|_| matches!(mode, DrawMode::Stroke(_))).filter(is_again)
        {
            filled.iter_mut().for_each(|glyph| glyph.look.bold = true);
            self.sheet.outline_last_run();
            return self.marks.glyphs.truncate(start);
        }
        if matches!(run.glyphs().first().map(|glyph| &**glyph), Some(Painted::Type3(_))) {
            guess_size(glyphs);
        }
        close_letter_spacing(glyphs);
        let ink = match colour(&props.paint) {
            _ if matches!(mode, DrawMode::Invisible) => Ink::None,
            Some([.., 0]) => Ink::None,
            Some([red, green, blue, _]) => Ink::Plain([red, green, blue]),
            None => Ink::Patterned,
        };
        self.sheet.write(start, ink, self.clip());
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let colour = colour(&props.paint);
        if matches!(mode, DrawMode::Invisible) || colour.is_some_and(|colour| colour[3] == 0) {
            return;
        }
        let (mut corners, mut is_curved) = (Vec::new(), false);
        for element in path.iter().map(|element| props.transform * element) {
            match element {
                PathEl::MoveTo(point) => {
                    self.add_shape(&corners, is_curved, colour, &props, mode);
                    (corners, is_curved) = (vec![point], false);
                }
                PathEl::LineTo(point) => corners.push(point),
                PathEl::QuadTo(_, point) | PathEl::CurveTo(_, _, point) => {
                    corners.push(point);
                    is_curved = true;
                }
                PathEl::ClosePath => corners.extend(corners.first().copied()),
            }
        }
        self.add_shape(&corners, is_curved, colour, &props, mode);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = kurbo::Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        match self.clipped(rect(props.transform.transform_rect_bbox(pixels))) {
            Some(seen) if seen.width().min(seen.height()) <= THICKEST_STROKE => {
                self.marks.strokes.push(seen)
            }
            Some(seen) => {
                self.sheet.cover(seen, None, self.marks.glyphs.len());
                self.marks.images.push(seen);
            }
            None => {}
        }
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.clips.push(rect(clip.path.bounding_box()).within(self.clip()));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.see_through.push(opacity < 1.0 || mask.is_some() || blend != BlendMode::Normal);
    }

    fn pop_transparency_group(&mut self) {
        self.see_through.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let meant = properties.and_then(|properties| text_at(properties, "ActualText"));
        self.stretches.push((self.marks.glyphs.len(), meant));
    }

    fn end_marked_content(&mut self) {
        let Some((start, Some(meant))) = self.stretches.pop() else { return };
        let glyphs = &self.marks.glyphs[start.min(self.marks.glyphs.len())..];
        let Some(&first) = glyphs.first() else { return };
        // Only a cluster of a few glyphs on one line can be given another text without losing places.
        let is_near = |glyph: &Glyph| {
            glyph.turns == 0 && (glyph.origin.1 - first.origin.1).abs() < first.size / 2.0
        };
        if glyphs.len() <= 12 && glyphs.iter().all(is_near) && !meant.trim().is_empty() {
            let left = glyphs.iter().map(|glyph| glyph.origin.0).fold(f32::MAX, f32::min);
            let right =
                glyphs.iter().map(|glyph| glyph.origin.0 + glyph.advance).fold(f32::MIN, f32::max);
            self.marks.glyphs.truncate(start);
            self.sheet.take_back(start);
            self.write(
                &meant,
                Glyph { origin: (left, first.origin.1), advance: right - left, ..first },
            );
        }
    }
}

/// `None` if it lies at an angle.
fn placed(transform: Affine, width: f32, is_vertical: bool, look: Look) -> Option<Glyph> {
    let [right_x, right_y, up_x, up_y, ..] =
        transform.as_coeffs().map(|value| (value * UNITS_PER_EM) as f32);
    let scale = (right_x * right_x + right_y * right_y).sqrt();
    let size = (right_x * up_y - right_y * up_x).abs() / scale;
    let turns = match (right_x.abs() > 0.995 * scale, right_y.abs() > 0.995 * scale) {
        (true, _) => 2 * u8::from(right_x < 0.0),
        (_, true) => 1 + 2 * u8::from(right_y < 0.0),
        _ => return None,
    };
    let leans = (right_x * up_x + right_y * up_y).abs() > 0.15 * scale * size;
    // A column of upright glyphs is read as a line that was turned.
    let (origin, advance) = match is_vertical {
        true => (transform * Point::new(200.0, 880.0), size),
        false => (transform * Point::ZERO, width * scale / UNITS_PER_EM as f32),
    };
    (size.is_normal() && advance.is_finite() && origin.is_finite()).then_some(Glyph {
        letter: ' ',
        origin: (origin.x as f32, origin.y as f32),
        advance,
        size,
        turns: (turns + u8::from(is_vertical)) % 4,
        look: Look { italic: look.italic || leans, ..look },
    })
}

/// A font's own superscript digits are painted at full size on the baseline, and named as plain ones.
fn is_raised(glyph: &OutlineGlyph, text: &str) -> bool {
    text.len() == 1
        && text.starts_with(|digit: char| digit.is_ascii_digit())
        && glyph.advance_width().is_some_and(|width| width < 430.0)
        && glyph.outline().control_box().y0 > 0.2 * UNITS_PER_EM
}

fn raised(glyph: Glyph) -> Glyph {
    let rise = if glyph.turns == 0 { 0.35 * glyph.size } else { 0.0 };
    Glyph { size: 0.65 * glyph.size, origin: (glyph.origin.0, glyph.origin.1 - rise), ..glyph }
}

/// A Type 3 font may use any units, so that its stated size says nothing.
fn guess_size(glyphs: &mut [Glyph]) {
    let Some(advance) =
        median(glyphs.iter().map(|glyph| glyph.advance).filter(|&advance| advance > 0.0))
    else {
        return;
    };
    for glyph in glyphs.iter_mut().filter(|glyph| !(0.15..1.5).contains(&(advance / glyph.size))) {
        glyph.size = 2.0 * advance;
    }
}

/// Widens the glyphs of s p a c e d text until they touch.
fn close_letter_spacing(glyphs: &mut [Glyph]) {
    let gap = |pair: &[Glyph]| pair[1].origin.0 - pair[0].origin.0 - pair[0].advance;
    let is_spaced =
        |pair: &[Glyph]| pair[0].turns == 0 && (0.08..0.6).contains(&(gap(pair) / pair[0].size));
    let letters = glyphs.iter().filter(|glyph| glyph.letter.is_alphabetic()).count();
    if letters >= 4
        && glyphs.windows(2).filter(|pair| is_spaced(pair)).count() * 4 > glyphs.len() * 3 - 3
    {
        let spacing = median(glyphs.windows(2).map(gap)).unwrap_or(0.0);
        glyphs.iter_mut().for_each(|glyph| glyph.advance += spacing);
    }
}
