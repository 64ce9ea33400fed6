//! Where a table's columns lie: between its upright rules, and wherever its text lines up.

use std::cmp::Reverse;

use crate::layout::geometry::{Rect, overlap, sort_by_position};
use crate::layout::letters::{is_bullet, is_list_number};
use crate::layout::lines::Line;
use crate::layout::rules::{Rules, TOUCH};
use crate::layout::words::Phrase;

#[derive(Clone, Debug)]
pub(super) struct Column {
    /// What its text covers.
    pub span: (f32, f32),
    /// The upright rule on its left, unless only white is there.
    pub rule: Option<f32>,
    /// The lines that have text in it.
    lines: Vec<usize>,
}

pub(super) struct Columns(pub Vec<Column>);

/// The first column and the last.
pub(super) type Reach = (usize, usize);

impl Columns {
    pub(super) fn of(lines: &[Line], bounds: Rect, rules: &Rules) -> Self {
        let mut edges = vec![bounds.left - TOUCH];
        edges.extend(
            rules
                .upright
                .iter()
                .map(|rule| rule.at)
                .filter(|&x| bounds.left < x && x < bounds.right),
        );
        edges.push(bounds.right + TOUCH);
        edges.dedup_by(|next, kept| *next - *kept < TOUCH);
        let strips = Vec::from_iter(edges.windows(2).filter_map(|strip| {
            let is_inside = |phrase: &&Phrase| {
                let (left, right) = phrase.bounds.xs();
                left > strip[0] - TOUCH
                    && right < strip[1] + TOUCH
                    && (strip[0]..strip[1]).contains(&phrase.bounds.centre().0)
            };
            let rows: Vec<Vec<_>> =
                lines.iter().map(|line| line.phrases.iter().filter(is_inside).collect()).collect();
            rows.iter().any(|row| !row.is_empty()).then_some((strip[0], rows))
        }));
        let mut columns = Vec::new();
        for (left, rows) in &strips {
            let mut found = aligned(rows);
            if strips.len() > 1 && !is_divided(&found, rows) {
                let all = Rect::around(rows.iter().flatten().map(|phrase| phrase.bounds));
                found = vec![Column { span: all.xs(), rule: None, lines: Vec::new() }];
            }
            found[0].rule = (!columns.is_empty()).then_some(*left);
            columns.append(&mut found);
        }
        Self(if columns.is_empty() { aligned(&rows_of(lines)) } else { columns })
    }

    pub(super) fn by_alignment(lines: &[Line]) -> Self {
        Self(aligned(&rows_of(lines)))
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    /// How many have text on at least `lines` lines.
    pub(super) fn well_filled(&self, lines: usize) -> usize {
        self.0.iter().filter(|column| column.lines.len() >= lines).count()
    }

    /// Where column `index` begins.
    pub(super) fn cut(&self, index: usize) -> f32 {
        self.0[index].rule.unwrap_or((self.0[index - 1].span.1 + self.0[index].span.0) / 2.0)
    }

    pub(super) fn at(&self, x: f32) -> usize {
        (1..self.count()).take_while(|&index| self.cut(index) <= x).count()
    }

    pub(super) fn middle(&self, (first, last): Reach) -> f32 {
        (self.0[first].span.0 + self.0[last].span.1) / 2.0
    }

    /// The columns whose text `span` overlaps, or else the one that it stands in.
    pub(super) fn reach(&self, span: (f32, f32)) -> Reach {
        let is_met = |column: &Column| {
            overlap(column.span, span)
                > (0.3 * (column.span.1 - column.span.0).min(span.1 - span.0)).min(3.0)
        };
        let own = self.at((span.0 + span.1) / 2.0);
        (
            self.0.iter().position(is_met).unwrap_or(own),
            self.0.iter().rposition(is_met).unwrap_or(own),
        )
    }

    /// Cuts a phrase that runs over several columns only because they stand close.
    pub(super) fn divide(&self, phrase: Phrase) -> Vec<Phrase> {
        let (first, last) = self.reach(phrase.bounds.xs());
        if first == last {
            return vec![phrase];
        }
        let mut parts: Vec<(usize, Vec<_>)> = Vec::new();
        for word in &phrase.words {
            match (self.reach(word.bounds.xs()), parts.last_mut()) {
                ((first, last), _) if first != last => return vec![phrase],
                ((column, _), Some((current, words))) if column == *current => {
                    words.push(word.clone())
                }
                ((column, _), _) => parts.push((column, vec![word.clone()])),
            }
        }
        let parts: Vec<_> = parts.into_iter().map(|(_, words)| Phrase::new(words)).collect();
        let spaces = parts
            .iter()
            .flat_map(|part| part.words.windows(2))
            .map(|pair| pair[0].gap_to(&pair[1]));
        let space = spaces.fold(0.3, f32::max);
        let are_apart = |pair: &[Phrase]| {
            let gap = (pair[1].bounds.left - pair[0].bounds.right) / phrase.size;
            // In a typewriter's font, a plain space is wide.
            let is_unspaced = pair[0].is_figure
                && pair[0].words.iter().all(|word| !word.spaced)
                && pair[1].words.iter().any(|word| word.spaced);
            let is_space = pair[0].words.last().is_some_and(|word| {
                word.spaced
                    && (word.bounds.width() / word.text.chars().count() as f32 / word.size - gap)
                        .abs()
                        < 0.01
            });
            gap > 1.25 * space && !is_space
                || gap > 0.1 && (is_unspaced || pair[0].is_figure && pair[1].is_figure)
        };
        if parts.windows(2).all(are_apart) { parts } else { vec![phrase] }
    }
}

fn rows_of(lines: &[Line]) -> Vec<Vec<&Phrase>> {
    lines.iter().map(|line| line.phrases.iter().collect()).collect()
}

/// The fullest rows go first, so that a heading over two columns finds them there and joins none.
fn aligned(rows: &[Vec<&Phrase>]) -> Vec<Column> {
    let mut order = Vec::from_iter(0..rows.len());
    let ink = |row: usize| rows[row].iter().map(|phrase| phrase.bounds.width()).sum::<f32>() as u32;
    order.sort_by_cached_key(|&row| (Reverse(rows[row].len()), ink(row)));
    let fullest = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut columns: Vec<Column> = Vec::new();
    for row in order {
        for phrase in &rows[row] {
            let span = phrase.bounds.xs();

            let leftmost = columns.iter().map(|column| column.span.0).fold(f32::MAX, f32::min);
            let mut met = columns.iter_mut().filter(|column| overlap(column.span, span) > 0.0);
            match (met.next(), met.next()) {
                (None, _) => columns.push(Column { span, rule: None, lines: vec![row] }),
                (Some(column), None) => {
                    let is_typical = rows[row].len() * 3 >= fullest * 2
                        || phrase.is_figure && rows[row].len() * 2 > fullest;
                    if is_typical || column.span.0 <= leftmost && rows[row].len() > 1 {
                        column.span = (column.span.0.min(span.0), column.span.1.max(span.1));
                    }
                    column.lines.push(row);
                }
                _ => {}
            }
        }
    }
    sort_by_position(&mut columns, |column| column.span.0);
    while let Some((index, is_forced)) = most_alike_neighbours(&columns) {
        let right = columns.remove(index + 1);
        let left = &mut columns[index];
        left.span = match (left.lines.len(), right.lines.len()) {
            // A stray phrase, such as a heading between two columns, widens neither.
            (1, 3..) if index > 0 && !is_forced => right.span,
            (3.., 1) => left.span,
            _ => (left.span.0, right.span.1),
        };
        left.lines.extend(right.lines);
    }
    columns
}

/// Two neighbours that hardly ever have text on the same line are one column, raggedly set. Gives
/// the left one, and whether it has no other choice: so it is with the headings of a spreadsheet,
/// which stand to the left of their figures, and nearer to the column before.
fn most_alike_neighbours(columns: &[Column]) -> Option<(usize, bool)> {
    let gap = |index: usize| columns[index + 1].span.0 - columns[index].span.1;
    let are_one = |index: &usize| {
        let (left, right) = (&columns[*index].lines, &columns[index + 1].lines);
        let shared = left.iter().filter(|line| right.contains(line)).count();
        shared == 0
            || [left, right].iter().any(|lines| matches!(lines[..], [line] if line > 0))
                && left.len().max(right.len()) >= 4
                && gap(*index) < 3.0
    };
    let candidates = Vec::from_iter((0..columns.len().saturating_sub(1)).filter(are_one));
    let is_forced = |index: &usize| {
        *index > 0 && columns[*index].lines.len() == 1 && !candidates.contains(&(index - 1))
    };
    let nearest =
        || candidates.iter().copied().min_by(|&one, &other| gap(one).total_cmp(&gap(other)));
    candidates
        .iter()
        .copied()
        .find(is_forced)
        .map(|index| (index, true))
        .or_else(|| Some((nearest()?, false)))
}

/// Whether what lies between two rules is really several columns.
fn is_divided(columns: &[Column], rows: &[Vec<&Phrase>]) -> bool {
    let filled = rows.iter().filter(|row| !row.is_empty()).count();
    let is_marked = |row: &[&Phrase]| {
        !row[1].is_figure && (is_bullet(&row[0].text) || is_list_number(&row[0].text))
    };
    let is_note = |row: &[&Phrase]| {
        row.len() == 2 && row[1].text.len() <= 3 && !row[1].text.starts_with(char::is_numeric)
    };
    let divided =
        rows.iter().filter(|row| row.len() > 1 && !is_marked(row) && !is_note(row)).count();
    columns.len() > 1
        && divided >= 2
        && divided * 2 > filled
        && columns.iter().all(|column| column.lines.len() >= 2)
}
