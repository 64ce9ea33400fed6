use super::{Content, Inline};

/// As in HTML, a place that a span covers has no cell of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub rows: Vec<Vec<Cell>>,
    pub header_rows: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub text: Inline,
    pub columns: usize,
    pub rows: usize,
}

impl Cell {
    /// No real table spans more.
    const LONGEST_SPAN: usize = 1000;

    pub fn new(text: impl Into<Inline>) -> Self {
        Self::spanning(text.into(), 1, 1)
    }

    pub fn spanning(text: Inline, columns: usize, rows: usize) -> Self {
        let [columns, rows] = [columns, rows].map(|span| span.clamp(1, Self::LONGEST_SPAN));
        Self { text, columns, rows }
    }

    pub(crate) fn spans(&self) -> bool {
        self.columns > 1 || self.rows > 1
    }
}

impl Table {
    pub fn new(rows: Vec<Vec<Cell>>) -> Self {
        Self { rows, header_rows: 1 }
    }

    pub(crate) fn of_text(rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::new(rows.into_iter().map(|row| row.into_iter().map(Cell::new).collect()).collect())
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.rows.iter().flatten().all(|cell| cell.text.is_blank())
    }

    /// With one row of headings. Text that spans rows is repeated, as is a heading that spans columns.
    pub(crate) fn unspanned(&self) -> Self {
        let mut grid: Vec<Vec<Option<Inline>>> = vec![Vec::new(); self.rows.len()];
        for (index, row) in self.rows.iter().enumerate() {
            for cell in row {
                let left = grid[index].iter().take_while(|place| place.is_some()).count();
                for line in grid.iter_mut().skip(index).take(cell.rows) {
                    line.resize(line.len().max(left + cell.columns), None);
                    line[left..left + cell.columns].fill(Some(if index < self.header_rows {
                        cell.text.clone()
                    } else {
                        Inline::default()
                    }));
                    line[left] = Some(cell.text.clone());
                }
            }
        }
        let mut rows = Vec::from_iter(
            grid.into_iter()
                .map(|line| Vec::from_iter(line.into_iter().map(Option::unwrap_or_default))),
        );
        for lower in
            Vec::from_iter(rows.drain(
                1.min(rows.len())..self.header_rows.clamp(1, rows.len().max(1)).min(rows.len()),
            ))
        {
            rows[0]
                .iter_mut()
                .zip(lower)
                .filter(|(upper, lower)| **upper != *lower)
                .for_each(|(upper, lower)| upper.join(" ", lower));
        }
        Self {
            rows: rows.into_iter().map(|row| row.into_iter().map(Cell::new).collect()).collect(),
            header_rows: self.header_rows.min(1),
        }
    }

    pub(crate) fn into_lines(self) -> Inline {
        let mut lines = Inline::default();
        for row in self.rows {
            let mut line = Inline::default();
            row.into_iter().for_each(|cell| line.join(" | ", cell.text));
            lines.join("\n", line);
        }
        lines
    }

    /// Pieces of about `size` bytes.
    pub(crate) fn split(self, size: usize) -> Vec<Self> {
        let mut filled = 0;
        let is_full = |index: &usize| {
            let before = if filled > size { std::mem::take(&mut filled) } else { 0 };
            filled += self.rows[*index]
                .iter()
                .flat_map(|cell| &cell.text.0)
                .map(|span| span.text.len() + 3)
                .sum::<usize>();
            before > 0
        };
        let starts = Vec::from_iter((0..self.rows.len()).filter(is_full));
        self.cut(&starts).into_iter().flatten().collect()
    }

    /// With a page break before each of the rows in `starts`.
    pub(crate) fn across_pages(self, starts: &[usize]) -> Vec<Content> {
        let pieces = self
            .cut(starts)
            .into_iter()
            .flat_map(|piece| [Some(Content::PageBreak), piece.map(Content::Table)]);
        pieces.skip(1).flatten().collect()
    }

    /// One piece more than there are `starts`, each under the header. A cut that would part a
    /// spanning cell moves down, and a piece without rows is `None`.
    fn cut(self, starts: &[usize]) -> Vec<Option<Self>> {
        let header_rows = self.header_rows;
        let mut pieces = vec![Vec::new(); starts.len() + 1];
        let (mut piece, mut covered_until) = (0, 0);
        let mut header = self.rows[..header_rows.min(self.rows.len())].to_vec();
        // A first row is only presumed to be a header. If it may be data, it must not come twice.
        let has_digits = |cell: &Cell| {
            cell.text.0.iter().any(|span| !span.style.bold && span.text.contains(char::is_numeric))
        };
        if header_rows == 1 && header.iter().flatten().any(has_digits) {
            header.clear();
        }
        for (index, row) in header.iter_mut().enumerate() {
            row.iter_mut().for_each(|cell| cell.rows = cell.rows.min(header_rows - index));
        }
        for (index, row) in self.rows.into_iter().enumerate() {
            if index >= covered_until {
                piece = starts.partition_point(|&start| start <= index);
            }
            if pieces[piece].is_empty() && index >= header_rows {
                pieces[piece].clone_from(&header);
            }
            covered_until = row
                .iter()
                .map(|cell| index + cell.rows)
                .fold(covered_until.max(header_rows), usize::max);
            pieces[piece].push(row);
        }
        let piece = |(index, rows): (usize, Vec<_>)| {
            (!rows.is_empty()).then_some(Self {
                rows,
                header_rows: if index == 0 { header_rows } else { header.len() },
            })
        };
        pieces.into_iter().enumerate().map(piece).collect()
    }
}
