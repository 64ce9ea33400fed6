//! Finds tables, by their rules or by the way that their text lines up.

mod columns;
mod framed;
mod grid;
mod header;
mod open;
mod rows;

pub(super) use framed::take as take_framed;
pub(super) use open::find as find_open;

use super::geometry::Rect;
use super::spelling::Speller;
use super::{Piece, Sight};
use crate::content::{Content, Label};

fn piece(grid: grid::Grid, bounds: Rect, speller: &Speller) -> Piece {
    Piece {
        sight: grid.is_doubtful().then_some(Sight::DoubtfulTable),
        content: Content::Table(grid.into_table(speller)),
        label: Label::Table,
        bounds,
    }
}
