//! Finds the text that a page holds but does not show.

use crate::layout::{Glyph, Marks, PAPER, Rect, is_alike};

/// In points.
const SMALLEST_LEGIBLE: f32 = 1.5;
/// Beyond this many shapes, the page is a drawing, and colours are not compared.
const MOST_COVERS: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    None,
    Plain([u8; 3]),
    Patterned,
}

/// What was painted over what.
#[derive(Default)]
pub(super) struct Sheet {
    runs: Vec<Run>,
    covers: Vec<Cover>,
}

struct Run {
    first_glyph: usize,
    ink: Ink,
    clip: Rect,
}

struct Cover {
    bounds: Rect,
    /// Known only of a plain, opaque box.
    colour: Option<[u8; 3]>,
    glyphs_before: usize,
}

impl Sheet {
    pub(super) fn write(&mut self, first_glyph: usize, ink: Ink, clip: Rect) {
        self.runs.push(Run { first_glyph, ink, clip });
    }

    /// With an outline, it shows whatever its fill is.
    pub(super) fn outline_last_run(&mut self) {
        self.runs.last_mut().into_iter().for_each(|run| run.ink = Ink::Patterned);
    }

    /// The glyphs from `first_glyph` on are about to be replaced, in the ink of the first.
    pub(super) fn take_back(&mut self, first_glyph: usize) {
        self.runs.truncate(self.runs.partition_point(|run| run.first_glyph <= first_glyph));
    }

    pub(super) fn cover(&mut self, bounds: Rect, colour: Option<[u8; 3]>, glyphs_before: usize) {
        self.covers.push(Cover { bounds, colour, glyphs_before });
    }

    pub(super) fn mark_hidden(&self, marks: &mut Marks) {
        for (index, run) in self.runs.iter().enumerate() {
            let end = self.runs.get(index + 1).map_or(marks.glyphs.len(), |next| next.first_glyph);
            let Some(glyphs) = marks.glyphs.get_mut(run.first_glyph..end) else { continue };
            let reach = Rect::around(
                glyphs.iter().map(|glyph| Rect::between(glyph.centre(), glyph.centre())),
            );
            let near: Option<Vec<_>> = (self.covers.len() <= MOST_COVERS)
                .then(|| self.covers.iter().filter(|cover| cover.bounds.touches(reach)).collect());
            for glyph in glyphs {
                glyph.look.hidden = run.hides(glyph, near.as_deref(), &marks.images);
                marks.has_recognised_text |= run.ink == Ink::None && !glyph.look.hidden;
            }
        }
    }
}

impl Run {
    fn hides(&self, glyph: &Glyph, covers: Option<&[&Cover]>, images: &[Rect]) -> bool {
        let centre = glyph.centre();
        if glyph.size < SMALLEST_LEGIBLE || !self.clip.grown(glyph.size / 2.0).holds(centre) {
            return true;
        }
        let top = covers.map(|covers| covers.iter().rev().find(|cover| cover.bounds.holds(centre)));
        match (self.ink, top) {
            // Over a scan, text without ink is what the scanner read there.
            (Ink::None, _) => !images.iter().any(|image| image.holds(centre)),
            (_, Some(Some(Cover { colour: Some(_), glyphs_before, .. })))
                if *glyphs_before > self.first_glyph =>
            {
                true
            }
            (Ink::Plain(ink), Some(top)) => top
                .map_or(Some(PAPER), |cover| cover.colour)
                .is_some_and(|under| is_alike(ink, under)),
            _ => false,
        }
    }
}
