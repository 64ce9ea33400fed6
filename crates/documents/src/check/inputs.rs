//! What a formula reads, and whether IronCalc can be trusted with it.

use ironcalc::base::expressions::parser::Node;

use super::formulas::Spot;

/// IronCalc takes one cell of a range where Excel takes each in turn.
pub(super) const ARRAYS: &str = "arithmetic on arrays, which Alcove lacks";

#[derive(Default)]
pub(super) struct Inputs {
    pub areas: Vec<(Spot, Spot)>,
    /// It reads cells that are known only once it runs.
    pub is_indirect: bool,
    /// Why it gets no value.
    pub unknown: Option<String>,
}

/// What IronCalc is known to get wrong in a call of `function`.
fn doubt(function: &str, arguments: &[Node]) -> Option<&'static str> {
    let is_range = |node: &Node| matches!(node, Node::RangeKind { .. });
    match (function, arguments) {
        ("Text", [_, Node::StringKind(format)]) if !format.contains(['0', '#']) => None,
        ("Text", _) => Some("TEXT of a number, which Alcove may round otherwise"),
        ("Sumif" | "Averageif", [tested, _, summed]) if is_range(tested) != is_range(summed) => {
            Some("ranges of different sizes")
        }
        _ => None,
    }
}

fn is_plain_reference(meaning: &str) -> bool {
    meaning.rsplit_once('!').is_some_and(|(sheet, cells)| {
        !sheet.contains(['(', '!'])
            && cells.chars().all(|sign| sign.is_ascii_alphanumeric() || "$:".contains(sign))
    })
}

/// Whether it can stand for several cells.
fn is_many(node: &Node) -> bool {
    match node {
        Node::ReferenceKind { .. } => false,
        Node::DefinedNameKind((_, _, meaning)) => meaning.contains(':'),
        Node::FunctionKind { kind, args } if format!("{kind:?}") == "Index" => args
            .iter()
            .any(|argument| matches!(argument, Node::EmptyArgKind | Node::NumberKind(0.0))),
        _ => true,
    }
}

impl Inputs {
    pub(super) fn gather(&mut self, node: &Node, at: Spot) {
        let fixed = |offset: i32, is_absolute: bool, own: i32| {
            if is_absolute { offset } else { own + offset }
        };
        match node {
            Node::ReferenceKind {
                sheet_index, absolute_row, absolute_column, row, column, ..
            } => {
                let cell = (
                    *sheet_index,
                    fixed(*row, *absolute_row, at.1),
                    fixed(*column, *absolute_column, at.2),
                );
                self.areas.push((cell, cell));
            }
            Node::RangeKind {
                sheet_index,
                absolute_row1,
                absolute_column1,
                row1,
                column1,
                absolute_row2,
                absolute_column2,
                row2,
                column2,
                ..
            } => {
                let rows = [fixed(*row1, *absolute_row1, at.1), fixed(*row2, *absolute_row2, at.1)];
                let columns = [
                    fixed(*column1, *absolute_column1, at.2),
                    fixed(*column2, *absolute_column2, at.2),
                ];
                let corner = |pick: fn(i32, i32) -> i32| {
                    (*sheet_index, pick(rows[0], rows[1]), pick(columns[0], columns[1]))
                };
                self.areas.push((corner(i32::min), corner(i32::max)));
            }
            Node::OpConcatenateKind { left, right }
            | Node::OpSumKind { left, right, .. }
            | Node::OpProductKind { left, right, .. }
            | Node::OpPowerKind { left, right }
            | Node::CompareKind { left, right, .. }
            | Node::OpRangeKind { left, right } => {
                self.is_indirect |= matches!(node, Node::OpRangeKind { .. });
                [left, right].into_iter().for_each(|side| self.gather(side, at));
            }
            Node::FunctionKind { kind, args } => {
                let function = format!("{kind:?}");
                self.is_indirect |= ["Indirect", "Offset"].contains(&&*function);
                self.unknown = doubt(&function, args).map(str::to_owned).or(self.unknown.take());
                args.iter().for_each(|argument| self.gather(argument, at));
            }
            Node::ArrayKind(_) => self.unknown = Some(ARRAYS.to_owned()),
            Node::ImplicitIntersection { child, .. } if is_many(child) => {
                self.unknown = Some(ARRAYS.to_owned())
            }
            Node::DefinedNameKind((name, _, meaning)) if !is_plain_reference(meaning) => {
                self.unknown = Some(format!("{name} names no plain range"))
            }
            Node::UnaryKind { right: inner, .. }
            | Node::ImplicitIntersection { child: inner, .. }
            | Node::LambdaDefKind { body: inner, .. } => self.gather(inner, at),
            Node::NamedFunctionKind { name, .. } => {
                self.unknown = Some(format!(
                    "{} is misspelt, or a function that Alcove lacks",
                    name.to_uppercase()
                ))
            }
            Node::DefinedNameKind(_)
            | Node::TableNameKind(_)
            | Node::SpillRangeOperator { .. }
            | Node::LambdaCallKind { .. } => self.is_indirect = true,
            _ => {}
        }
    }
}
