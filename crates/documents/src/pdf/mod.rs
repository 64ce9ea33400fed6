//! PDF. `hayro` interprets the file; `layout` makes sense of what it paints.

mod annotations;
mod bookmarks;
mod canvas;
mod fonts;
mod strings;
mod visibility;

use alcove_protocol::{Problem, Result};
use hayro::hayro_interpret::{
    self, Context, InterpreterCache, InterpreterSettings, RenderContent, TransformExt,
};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page as PdfPage;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro::kurbo::{self, Affine};
use hayro::vello_cpu::{
    self, Pixmap, RasterizerSettings, RenderContext, TargetInit, color::palette::css::WHITE,
};
use image::RgbImage;

use crate::content::{Block, Content};
use crate::document::{Landmark, Pager, Sight, Source, Unit};
use crate::layout::{self, Marks, Turns};
use crate::origin::damaged;
use crate::picture::Region;
use crate::{formats, wording};
use canvas::{Canvas, rect};
use fonts::Looks;

/// Without bookmarks, the outline is made of the headings of so many pages.
const PAGES_SEARCHED_FOR_HEADINGS: usize = 60;
/// Beyond this, a page is a map or a plot of data, and laying it out would take minutes.
const MOST_GLYPHS: usize = 200_000;

pub(crate) struct PdfFile(Pdf);

impl PdfFile {
    pub(crate) fn open(
        bytes: Vec<u8>,
        password: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let is_whole =
            bytes.windows(5).rev().take(64 << 10).position(|end| end == b"%%EOF").is_some();
        let pdf =
            Pdf::new_with_password(bytes, password.unwrap_or_default()).map_err(
                |error| match error {
                    LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
                        formats::locked(password)
                    }
                    LoadPdfError::Decryption(why) => Problem::new(format!(
                        "it is locked in a way that Alcove cannot open ({why})"
                    ))
                    .hint("Open it in a PDF viewer, and print it to a new PDF."),
                    LoadPdfError::Invalid => damaged("its pages cannot be found"),
                },
            )?;
        if !is_whole || pdf.pages().is_empty() {
            return Err(damaged(if is_whole { "it has no pages" } else { "its end is missing" }));
        }
        let root = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id()).unwrap_or_default();
        let attached = bookmarks::name_tree(&root, "EmbeddedFiles")
            .into_iter()
            .map(|(name, _)| strings::text(&name));
        notes.extend(
            Some(wording::listed(attached, 10))
                .filter(|names| !names.is_empty())
                .map(|names| format!("Files attached to it are not read: {names}.")),
        );
        if root.get::<bool>("NeedsRendering") == Some(true) {
            notes.push("It is an XFA form, whose fields are not read. Print it to a new PDF from Adobe Reader.".to_owned());
        }
        Ok(Self(pdf))
    }
}

fn marks<'a>(page: &PdfPage<'a>, cache: &InterpreterCache<'a>, looks: &mut Looks<'a>) -> Marks {
    let (width, height) = page.render_dimensions();
    let paper = kurbo::Rect::new(0.0, 0.0, width.into(), height.into());
    let settings = InterpreterSettings {
        render_content: RenderContent::PAGE,
        ..InterpreterSettings::default()
    };
    let mut context =
        Context::new(page.initial_transform(true).to_kurbo(), paper, cache, page.xref(), settings);
    let mut canvas = Canvas::new(rect(paper), looks, page.resources());
    hayro_interpret::interpret_page(page, &mut context, &mut canvas);
    canvas.finish()
}

/// Whether its words are pixels, outlines, or glyphs that name no letter.
fn is_scan(marks: &Marks) -> bool {
    let letters = || marks.glyphs.iter().filter(|glyph| !glyph.letter.is_whitespace());
    let nameless = letters()
        .filter(|glyph| {
            matches!(glyph.letter, char::REPLACEMENT_CHARACTER | '\u{e000}'..='\u{f8ff}')
        })
        .count();
    let pictured = marks.images.iter().map(|image| image.area()).sum::<f32>() / marks.page.area();
    // A scan may be stamped in its margins, with a Bates number or a court's heading.
    let body = marks.page.grown(-0.1 * marks.page.width().min(marks.page.height()));
    let text: f32 = letters()
        .filter(|glyph| body.holds(glyph.centre()))
        .map(|glyph| glyph.advance * glyph.size)
        .sum();
    match letters().count() {
        0 => pictured > 0.02 || marks.curves.len() > 20,
        count if nameless * 3 > count && nameless > 10 => true,
        _ => {
            !marks.has_recognised_text
                && text < 0.01 * marks.page.area()
                && (pictured > 0.6 || marks.curves.len() > 1000)
        }
    }
}

impl Source for PdfFile {
    fn unit(&self) -> Unit {
        Unit::Page
    }

    fn count(&self) -> usize {
        self.0.pages().len()
    }

    fn pager(&self) -> Pager<'_> {
        let (cache, mut looks) = (InterpreterCache::new(), Looks::default());
        Box::new(move |number, _| {
            let source = &self.0.pages()[number - 1];
            if source.raw().get_ref("Contents").is_some() && source.page_stream().is_none() {
                return Err(damaged("this page's content cannot be unpacked"));
            }
            let mut marks = marks(source, &cache, &mut looks);
            if marks.glyphs.len() > MOST_GLYPHS {
                return Err(Problem::new(format!("it has over {MOST_GLYPHS} letters on one page")));
            }
            let is_scan = is_scan(&marks);
            let is_recognised = !is_scan && marks.has_recognised_text;
            if is_scan {
                marks.glyphs.retain(|glyph| glyph.letter != char::REPLACEMENT_CHARACTER);
                marks = Marks { page: marks.page, glyphs: marks.glyphs, ..Marks::default() };
            }
            let asides = annotations::read(source, &mut marks);
            let mut page = layout::read(marks);
            page.blocks.extend(asides.into_iter().map(Block::from));
            if is_recognised {
                page.blocks.insert(
                    0,
                    Content::Note("A scan, with the text that its scanner recognised.".to_owned())
                        .into(),
                );
            }
            page.sight = page
                .sight
                .max(is_scan.then_some(Sight::Scan))
                .max(is_recognised.then_some(Sight::Picture));
            Ok(page)
        })
    }

    fn outline(&self) -> Vec<Landmark> {
        bookmarks::read(&self.0).unwrap_or_else(|| {
            let mut pager = self.pager();
            let numbers = 1..=self.count().min(PAGES_SEARCHED_FOR_HEADINGS);
            let mut found = Vec::from_iter(numbers.flat_map(|number| {
                Vec::from_iter(pager(number, None).unwrap_or_default().landmarks(number))
            }));
            if self.count() > PAGES_SEARCHED_FOR_HEADINGS && !found.is_empty() {
                found.push(Landmark {
                    level: 0,
                    title: "(not searched for headings from here on)".to_owned(),
                    page: PAGES_SEARCHED_FOR_HEADINGS + 1,
                });
            }
            found
        })
    }

    fn tilt(&self, number: usize) -> Option<Turns> {
        let marks =
            marks(&self.0.pages()[number - 1], &InterpreterCache::new(), &mut Looks::default());
        (!is_scan(&marks)).then(|| layout::tilt(&marks))
    }

    fn render(&self, number: usize, region: Region, pixels: usize) -> Result<RgbImage> {
        let page = &self.0.pages()[number - 1];
        let part = region.of(page.render_dimensions());
        let longest = f32::from(u16::MAX / 4);
        let scale =
            (pixels as f32 / part.area()).sqrt().min(longest / part.width().max(part.height()));
        let [width, height] =
            [part.width(), part.height()].map(|side| ((side * scale) as u16).max(1));
        let transform = Affine::scale(scale.into())
            * Affine::translate((-f64::from(part.left), -f64::from(part.top)))
            * page.initial_transform(true).to_kurbo();
        let mut context = RenderContext::new(width, height);
        hayro::render_into(
            page,
            &hayro::RenderCache::new(),
            &fonts::with_system_fonts(),
            &hayro::RenderSettings::default(),
            &mut context,
            transform,
        );
        context.flush();
        let mut pixmap = Pixmap::new(width, height);
        let on_paper =
            RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
        context.render_with(&mut pixmap, &mut vello_cpu::Resources::default(), on_paper);
        let bytes = pixmap.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
        RgbImage::from_raw(width.into(), height.into(), bytes)
            .ok_or_else(|| damaged("the page cannot be drawn"))
    }
}
