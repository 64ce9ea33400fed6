//! The input is typed onto a page. `|` and `_` draw rules, `@` is a letter that stands nowhere else,
//! and `~` with two more characters is one of the commands in `Typist::obey`.
#![no_main]

#[path = "../../crates/documents/src/content/mod.rs"]
mod content;
#[path = "../../crates/documents/src/layout/mod.rs"]
mod layout;
#[path = "../../crates/documents/src/wording.rs"]
mod wording;

/// What the layout needs of the real module, which would bring in every format's library.
mod document {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Sight {
        Picture,
        DoubtfulTable,
        Chart,
    }

    #[derive(Default)]
    pub struct Page {
        pub blocks: Vec<crate::content::Block>,
        pub sight: Option<Sight>,
    }
}

use std::ops::RangeInclusive;

use content::markdown::Tables;
use layout::{Fill, Glyph, Look, Marks, Rect};

/// Yi syllables: letters without case, accents or a direction of their own.
const UNIQUE: RangeInclusive<char> = '\u{a000}'..='\u{a48c}';
const MARGIN: f32 = 50.0;
const TAB: f32 = 70.0;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let marks = Typist::page(&String::from_utf8_lossy(bytes));
    let painted = String::from_iter(marks.glyphs.iter().map(|glyph| glyph.letter));
    let blocks = layout::read(marks).blocks;
    for place in blocks.iter().map(|block| block.place.unwrap()) {
        let [left, top, right, bottom] = place.bounds;
        assert!([0.0, left, right, 1.0].is_sorted() && [0.0, top, bottom, 1.0].is_sorted());
    }
    let [html, plain] = [Tables::Html, Tables::Plain]
        .map(|tables| String::from_iter(blocks.iter().map(|block| block.markdown(tables))));
    assert!(html.len() <= 100 * painted.len() + 30 * blocks.len() + bytes.len().pow(2));
    // No text is lost or doubled. A plain table repeats a spanning cell's on purpose.
    for letter in painted.chars().filter(|letter| UNIQUE.contains(letter)) {
        assert_eq!(html.matches(letter).count(), 1, "{letter} in {html}");
        assert!(plain.contains(letter), "{letter} in {plain}");
    }
    // A word that is painted twice in one place is read once.
    for digit in '0'..='9' {
        assert!(!painted.contains(digit) || html.contains(digit), "{digit} in {html}");
    }
});

struct Typist {
    marks: Marks,
    /// The next glyph.
    pen: Glyph,
    unique: RangeInclusive<char>,
}

impl Typist {
    fn page(text: &str) -> Marks {
        let page = Rect::between((0.0, 0.0), (600.0, 800.0));
        let (origin, look) = ((MARGIN, 100.0), Look::default());
        let pen = Glyph { letter: ' ', origin, advance: 5.0, size: 10.0, turns: 0, look };
        let mut typist = Self { marks: Marks { page, ..Marks::default() }, pen, unique: UNIQUE };
        let mut keys = text.chars();
        while let Some(key) = keys.next() {
            match key {
                '~' => typist.obey(keys.next().unwrap_or(' '), keys.next().unwrap_or(' ') as u8),
                _ => typist.press(key),
            }
        }
        typist.marks
    }

    fn press(&mut self, key: char) {
        let Glyph { origin: (x, y), size, advance, turns, .. } = self.pen;
        let (top, bottom) = (y - 0.9 * size, y + 0.3 * size);
        let (right, down) = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)][usize::from(turns)];
        self.pen.origin = (x + right * advance, y + down * advance);
        match key {
            '\n' => self.pen.origin = (MARGIN, y + 1.2 * size),
            '\t' => self.pen.origin = (((x - MARGIN) / TAB + 1.0).floor() * TAB + MARGIN, y),
            '|' => self.marks.strokes.push(Rect::between((x, top), (x, bottom))),
            '_' => self.marks.strokes.push(Rect::between((x, bottom), (x + TAB, bottom))),
            // The readers of pages pass on no control characters.
            _ if key.is_control() || UNIQUE.contains(&key) => {}
            _ => {
                let letter = if key == '@' { self.unique.next() } else { Some(key) };
                let glyph = |letter| Glyph { letter, origin: (x, y), ..self.pen };
                self.marks.glyphs.extend(letter.map(glyph));
            }
        }
    }

    fn obey(&mut self, command: char, number: u8) {
        let (pen, amount) = (&mut self.pen, f32::from(number));
        let (x, y) = pen.origin;
        let shape = Rect::between((x, y), (x + 2.0 * amount, y + 9.0 * f32::from(number % 16)));
        let extreme = [0.001, 1e-30, 1e9, 1e30][usize::from(number % 4)];
        match command {
            'x' => pen.origin.0 += amount - 80.0,
            'y' => pen.origin.1 += (amount - 80.0) / 2.0,
            'T' => pen.origin.1 = 8.0 * amount,
            's' => (pen.size, pen.advance) = (amount / 5.0 + 0.2, amount / 10.0),
            'a' => pen.advance = (amount - 40.0) / 4.0,
            'S' => pen.size = extreme,
            'X' => pen.origin.0 = extreme,
            'Y' => pen.origin.1 = -extreme,
            't' => pen.turns = number % 4,
            'b' => {
                let [bold, italic, hidden] = [1, 2, 4].map(|bit| number & bit > 0);
                pen.look = Look { bold, italic, hidden, struck: false };
            }
            'l' => self.marks.strokes.push(Rect::between((x, y), (x + 4.0 * amount, y))),
            'u' => self.marks.strokes.push(Rect::between((x, y), (x, y + 4.0 * amount))),
            'f' => self.marks.fills.push(Fill { bounds: shape, colour: [number; 3] }),
            'c' => self.marks.curves.push(shape),
            'p' => self.marks.images.push(shape),
            _ => {}
        }
    }
}
