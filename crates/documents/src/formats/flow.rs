//! A document that is read whole when it is opened, and then cut into pages or parts.

use alcove_protocol::{Problem, Result};
use image::RgbImage;

use crate::content::{Content, Embedded, Inline};
use crate::document::{Landmark, Page, Pager, Sight, Source, Unit};
use crate::layout::Turns;
use crate::picture::{self, Region};

/// In bytes: about a printed page.
const PART: usize = 3000;
const MOST_PICTURES_STACKED: usize = 6;

pub(crate) struct Flow {
    unit: Unit,
    pages: Vec<Page>,
}

impl Flow {
    pub(super) fn new(unit: Unit, mut pages: Vec<Page>) -> Self {
        pages.extend(pages.is_empty().then(Page::default));
        for page in pages.iter_mut().filter(|page| pictures(page).next().is_some()) {
            let is_wordless = page
                .blocks
                .iter()
                .all(|block| matches!(block.content, Content::Picture(..) | Content::Aside(..)));
            page.sight = Some(if is_wordless { Sight::Scan } else { Sight::Picture });
        }
        Self { unit, pages }
    }

    /// At the breaks in `contents`, which must be all that the saving program made.
    pub(super) fn in_pages(contents: Vec<Content>) -> Self {
        let mut pages = vec![Vec::new()];
        for content in contents {
            match (content, pages.last_mut()) {
                (Content::PageBreak, _) | (_, None) => pages.push(Vec::new()),
                (content, Some(page)) => page.push(content),
            }
        }
        pages.pop_if(|last| last.is_empty());
        Self::new(Unit::Page, pages.into_iter().map(Page::of).collect())
    }

    pub(crate) fn in_parts(contents: Vec<Content>) -> Self {
        let (mut parts, mut part, mut filled) = (Vec::new(), Vec::new(), 0);
        for content in contents.into_iter().flat_map(in_pieces) {
            let length = length(&content);
            let is_due = match content {
                Content::Heading(..) => filled > PART / 2,
                Content::Aside(..) => false,
                _ => filled > PART / 4 && filled + length > PART * 4 / 3,
            };
            if is_due {
                parts.push(Page::of(std::mem::take(&mut part)));
                filled = 0;
            }
            filled += length;
            part.push(content);
        }
        parts.push(Page::of(part));
        Self::new(Unit::Part, parts)
    }

    /// The text stays as it is written.
    pub(crate) fn of_text(text: &str, is_markdown: bool) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut contents, mut block, mut is_fenced) = (Vec::new(), String::new(), false);
        let mut close = |block: &mut String, heading: Option<Content>| {
            contents.extend(
                (!block.trim().is_empty())
                    .then(|| Content::Written(block.trim_matches('\n').to_owned()))
                    .into_iter()
                    .chain(heading),
            );
            block.clear();
        };
        for line in text.split_inclusive('\n') {
            is_fenced ^= line.starts_with("```");
            let heading = line.split_once(' ').filter(|(signs, _)| {
                is_markdown
                    && !is_fenced
                    && (1..=6).contains(&signs.len())
                    && signs.bytes().all(|sign| sign == b'#')
            });
            match heading {
                Some((signs, title)) => close(
                    &mut block,
                    Some(Content::Heading(signs.len() as u8, title.trim().into())),
                ),
                None if line.trim().is_empty() && block.len() > PART / 3 && !is_fenced => {
                    close(&mut block, None)
                }
                None => block += line,
            }
        }
        close(&mut block, None);
        Self::in_parts(contents)
    }
}

fn length(content: &Content) -> usize {
    let of = |text: &Inline| text.0.iter().map(|span| span.text.len()).sum::<usize>();
    match content {
        Content::Heading(_, text)
        | Content::Paragraph(text)
        | Content::Item { text, .. }
        | Content::Picture(text, _)
        | Content::Aside(_, text) => of(text),
        Content::Table(table) => table.rows.iter().flatten().map(|cell| of(&cell.text) + 3).sum(),
        Content::Code(text) | Content::Written(text) | Content::Note(text) => text.len(),
        Content::PageBreak => 0,
    }
}

/// Cuts what is too long for one part.
fn in_pieces(content: Content) -> Vec<Content> {
    let cut = |text: String, make: fn(String) -> Content| {
        let (mut pieces, mut rest) = (Vec::new(), &text[..]);
        while !rest.is_empty() {
            let limit = rest.ceil_char_boundary(PART);
            let end = ['\n', ' ']
                .into_iter()
                .find_map(|gap| rest[..limit].rfind(gap))
                .filter(|_| limit < rest.len())
                .map_or(limit, |gap| gap + 1);
            pieces.push(make(rest[..end].to_owned()));
            rest = &rest[end..];
        }
        pieces
    };
    match content {
        Content::PageBreak => Vec::new(),
        _ if length(&content) < 3 * PART => vec![content],
        Content::Table(table) => table.split(2 * PART).into_iter().map(Content::Table).collect(),
        Content::Code(text) => cut(text, Content::Code),
        Content::Written(text) => cut(text, Content::Written),
        other => vec![other],
    }
}

fn pictures(page: &Page) -> impl Iterator<Item = &Embedded> {
    page.blocks.iter().filter_map(|block| {
        if let Content::Picture(_, embedded) = &block.content { embedded.as_ref() } else { None }
    })
}

impl Source for Flow {
    fn unit(&self) -> Unit {
        self.unit
    }

    fn count(&self) -> usize {
        self.pages.len()
    }

    fn pager(&self) -> Pager<'_> {
        Box::new(|number, _| Ok(self.pages[number - 1].clone()))
    }

    fn outline(&self) -> Vec<Landmark> {
        self.pages.iter().zip(1..).flat_map(|(page, number)| page.landmarks(number)).collect()
    }

    fn tilt(&self, number: usize) -> Option<Turns> {
        (self.pages[number - 1].sight != Some(Sight::Scan)).then_some(0)
    }

    fn render(&self, number: usize, region: Region, pixels: usize) -> Result<RgbImage> {
        let embedded = pictures(&self.pages[number - 1]).take(MOST_PICTURES_STACKED);
        let pictures: Vec<_> =
            embedded.map(|fetch| picture::decode(&fetch()?)).collect::<Result<_>>()?;
        if pictures.is_empty() {
            let cause = format!(
                "{} {number} holds no picture, and only a PDF's pages can be shown whole",
                self.unit.name()
            );
            return Err(Problem::new(cause).hint("Its text is all that there is to read."));
        }
        Ok(picture::fit(picture::stack(&pictures), region, pixels))
    }
}
