//! What is painted on a page, before any sense is made of it.

use super::geometry::{Rect, Turns, unturn};

#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub page: Rect,
    /// In the order of painting.
    pub glyphs: Vec<Glyph>,
    /// Text at an angle, such as a watermark.
    pub slanted: String,
    /// Level and upright strokes, and bars thin enough to be strokes.
    pub strokes: Vec<Rect>,
    /// In the order of painting.
    pub fills: Vec<Fill>,
    /// The bounds of all other shapes.
    pub curves: Vec<Rect>,
    pub images: Vec<Rect>,
    /// Text without ink lies over an image, as a scanner leaves it.
    pub has_recognised_text: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Glyph {
    pub letter: char,
    /// On the baseline.
    pub origin: (f32, f32),
    pub advance: f32,
    pub size: f32,
    pub turns: Turns,
    pub look: Look,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Look {
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub hidden: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fill {
    pub bounds: Rect,
    pub colour: [u8; 3],
}

pub(crate) const PAPER: [u8; 3] = [255; 3];

pub(crate) fn is_alike(one: [u8; 3], other: [u8; 3]) -> bool {
    one.iter().zip(other).all(|(one, other)| one.abs_diff(other) <= 6)
}

impl Glyph {
    pub(crate) fn centre(&self) -> (f32, f32) {
        let (x, y) = unturn((self.advance / 2.0, -0.3 * self.size), 4 - self.turns);
        (self.origin.0 + x, self.origin.1 + y)
    }
}

impl Marks {
    /// Writes `text` evenly along the baseline of `bounds`, whose height is the size.
    pub(crate) fn write(&mut self, text: &str, bounds: Rect) {
        let advance = bounds.width() / text.chars().count() as f32;
        self.glyphs.extend(text.chars().enumerate().map(|(index, letter)| Glyph {
            letter,
            origin: (bounds.left + advance * index as f32, bounds.bottom),
            advance,
            size: bounds.height(),
            turns: 0,
            look: Look::default(),
        }));
    }

    pub(crate) fn unturn(&mut self, turns: Turns) {
        for glyph in &mut self.glyphs {
            glyph.origin = unturn(glyph.origin, turns);
            glyph.turns = (glyph.turns + 4 - turns) % 4;
        }
        let fills = self.fills.iter_mut().map(|fill| &mut fill.bounds);
        let shapes = self.strokes.iter_mut().chain(&mut self.curves).chain(&mut self.images);
        fills.chain(shapes).chain([&mut self.page]).for_each(|rect| *rect = rect.unturned(turns));
    }
}
