//! From lines to paragraphs, headings and lists.

use super::Piece;
use super::geometry::{Rect, median, sort_by_position};
use super::letters::{is_bullet, is_caption, is_list_number, runs_leftward};
use super::lines::Line;
use super::spelling::{Speller, spell};
use super::words::Phrase;
use crate::content::{Content, Inline, Label};

/// The share of a page's height, at each end, that running heads lie in.
const MARGIN: f32 = 0.085;
/// For each level, how much larger than the body's text its headings are at least.
const HEADING_SIZES: [f32; 3] = [1.55, 1.28, 1.1];

pub(super) struct Prose<'a> {
    pub speller: &'a Speller,
    pub page: Rect,
    pub body_size: f32,
}

impl Prose<'_> {
    pub(super) fn pieces(&self, lines: &[Line], column: Rect) -> Vec<Piece> {
        let gaps = lines
            .windows(2)
            .filter(|pair| pair[1].first().starts_lowercase())
            .map(|pair| pair[0].gap_to(&pair[1]));
        let leading = median(gaps).unwrap_or(0.3).clamp(0.1, 1.6);
        let mut paragraphs: Vec<&[Line]> = Vec::new();
        let mut start = 0;
        for end in 1..=lines.len() {
            if end == lines.len()
                || begins_paragraph(&lines[start..end], &lines[end], leading, column)
            {
                paragraphs.push(&lines[std::mem::replace(&mut start, end)..end]);
            }
        }
        let mut indents = Vec::new();
        paragraphs.into_iter().map(|lines| self.piece(lines, column, &mut indents)).collect()
    }

    /// `indents` are those of the lists that are open.
    fn piece(&self, lines: &[Line], column: Rect, indents: &mut Vec<f32>) -> Piece {
        let bounds = Rect::around(lines.iter().map(|line| line.bounds));
        // Running text may be set narrower than its column. An address is not running text.
        let runs_on = |line: &&Line| {
            !line.first().text.starts_with(|first: char| first.is_uppercase() || first.is_numeric())
        };
        let is_running = lines.len() > 2 && lines.iter().filter(runs_on).count() * 3 > lines.len();
        let mut text = spell(&lines[0]);
        for pair in lines.windows(2) {
            if is_short(&pair[0], &pair[1], if is_running { bounds } else { column })
                && (!pair[1].first().starts_lowercase()
                    || pair[0].bounds.width() < 0.6 * bounds.width())
            {
                text.join("\n", spell(&pair[1]));
            } else {
                self.speller.run_on(&mut text, spell(&pair[1]));
            }
        }
        let plain = text.plain();
        let [_, top, _, bottom] = bounds.relative_to(self.page);
        let is_modest = lines.len() <= 2 && lines[0].size < 1.15 * self.body_size;
        let (label, content) = match (self.heading_level(lines, &plain), marker(&lines[0])) {
            _ if is_modest && bottom < MARGIN => (Label::PageHeader, Content::Paragraph(text)),
            _ if is_modest && top > 1.0 - MARGIN => (Label::PageFooter, Content::Paragraph(text)),
            _ if is_caption(&plain) && lines.len() <= 4 => {
                (Label::Caption, Content::Paragraph(text))
            }
            (Some(1), _) => (Label::Title, Content::Heading(1, text)),
            (Some(level), _) => (Label::Heading, Content::Heading(level, text)),
            (None, Some(marker)) if plain.starts_with(marker) => {
                let left = lines[0].bounds.left;
                indents.retain(|&indent| indent < left - 0.8 * lines[0].size);
                indents.push(left);
                let depth = u8::try_from(indents.len() - 1).unwrap_or(u8::MAX);
                let text = without_start(text, marker.len());
                let marker = if is_bullet(marker) { "-" } else { marker }.to_owned();
                (Label::ListItem, Content::Item { depth, marker, text })
            }
            _ if lines[0].size < 0.9 * self.body_size && top > 0.55 => {
                (Label::Footnote, Content::Paragraph(text))
            }
            _ => (Label::Text, Content::Paragraph(text)),
        };
        if label != Label::ListItem {
            indents.clear();
        }
        Piece { content, label, bounds, sight: None }
    }

    fn heading_level(&self, lines: &[Line], text: &str) -> Option<u8> {
        let is_hidden = lines.iter().flat_map(Line::words).any(|word| word.look.hidden);
        let parts = lines[0].phrases.len()
            - usize::from(marker(&lines[0]).is_some() || lines[0].first().is_figure);
        let is_bulleted = marker(&lines[0]).is_some_and(is_bullet);
        if lines.len() > 3
            || text.chars().count() > 160
            || parts > 1
            || is_hidden
            || is_bulleted
            || text.matches(char::is_alphabetic).count() < 2
            || text.ends_with([',', ';'])
        {
            return None;
        }
        let by_size =
            HEADING_SIZES.iter().position(|&share| lines[0].size >= share * self.body_size);
        let is_bold = lines.iter().all(Line::is_bold);
        match by_size {
            Some(2) if !is_bold && text.ends_with('.') => None,
            Some(index) => Some(index as u8 + 1),
            None => (is_bold
                && lines.len() <= 2
                && !text.ends_with(['.', ':'])
                && !text.starts_with(char::is_lowercase)
                && lines[0].size > 0.9 * self.body_size)
                .then_some(4),
        }
    }
}

fn marker(line: &Line) -> Option<&str> {
    let mut words = line.words();
    let (first, next) = (words.next()?, words.next()?);
    let is_set_off = first.gap_to(next) > 0.45;
    let is_counted = is_list_number(&first.text)
        && (is_set_off
            || first.text.ends_with([')', '.']) && !first.text.starts_with(char::is_uppercase));
    let is_sign = is_bullet(&first.text) && (is_set_off || first.text != "o");
    ((is_sign || is_counted) && first.is_apart_from(next)).then_some(&first.text)
}

/// Whether the line ends for a reason of its own, and not because the next word would not fit.
fn is_short(line: &Line, next: &Line, column: Rect) -> bool {
    let words = &next.first().words;
    let (room, word) = match line.first().text.contains(runs_leftward) {
        true => (line.bounds.left - column.left, &words[words.len() - 1]),
        false => (column.right - line.bounds.right, &words[0]),
    };
    room > word.bounds.width().min(8.0 * word.size) + 1.5 * line.size
        || line.is_gapped()
        || next.is_gapped()
        || (line.bounds.left - next.bounds.left).abs() > 6.0 * line.size
            && !line.first().text.contains(runs_leftward)
}

fn begins_paragraph(paragraph: &[Line], line: &Line, leading: f32, column: Rect) -> bool {
    let previous = &paragraph[paragraph.len() - 1];
    let ends_sentence = previous.last().text.ends_with(['.', ':', ';', '?', '!', '。', '”']);
    let is_after_end = ends_sentence || is_short(previous, line, column);
    let indent = (line.bounds.left - previous.bounds.left) / line.size;
    let (last, first) =
        (&previous.last().words[previous.last().words.len() - 1], &line.first().words[0]);
    let differ = |one: f32, other: f32| (one / other - 1.0).abs() > 0.08;
    let is_hanging = paragraph.len() == 1 && marker(previous).is_some();
    previous.gap_to(line) > leading + 0.3
        || differ(line.size, previous.size) && (differ(first.size, last.size) || is_after_end)
        || line.is_bold() != previous.is_bold()
            && first.look.bold != last.look.bold
            && !line.first().starts_lowercase()
            && (is_after_end || paragraph.len() == 1)
        || marker(line).is_some_and(|sign| {
            is_after_end
                || is_bullet(sign) && sign.len() > 1
                || marker(&paragraph[0]).is_some() && indent < 0.5
        })
        || ends_sentence && (0.6..6.0).contains(&indent) && !is_hanging
        || is_after_end && indent < -0.6 && marker(&paragraph[0]).is_some()
}

fn without_start(mut text: Inline, mut bytes: usize) -> Inline {
    for span in &mut text.0 {
        bytes -= span.text.drain(..bytes.min(span.text.len())).as_str().len();
    }
    text.trimmed()
}

/// The size of most of the text. A page with little, such as a title page, cannot tell it.
pub(super) fn body_size(phrases: &[Phrase]) -> f32 {
    const USUAL_SIZE: f32 = 11.0;
    let running = phrases.iter().filter(|phrase| phrase.is_wordy() && !phrase.is_bold());
    let mut sizes = Vec::from_iter(
        running.flat_map(|phrase| std::iter::repeat_n(phrase.size, phrase.text.len() / 4)),
    );
    sort_by_position(&mut sizes, |&size| size);
    // Above the middle, since footnotes can fill half of a page.
    let size = sizes.get(sizes.len() * 7 / 10).copied().unwrap_or(USUAL_SIZE);
    if sizes.len() < 40 { size.min(USUAL_SIZE) } else { size }
}
