//! Counts list items as Word does, since the file holds only the rules.

use std::collections::{HashMap, HashSet};

use roxmltree::Node;

use crate::content::Numeral;
use crate::formats::Xml;

const LEVELS: usize = 9;

#[derive(Default)]
pub(super) struct Numbering<'a> {
    lists: HashMap<&'a str, Node<'a, 'a>>,
    designs: HashMap<&'a str, Node<'a, 'a>>,
    /// Lists of one design count on from each other.
    counts: HashMap<&'a str, [Option<usize>; LEVELS]>,
    restarted: HashSet<(&'a str, usize)>,
}

impl<'a> Numbering<'a> {
    pub(super) fn of(root: Node<'a, 'a>) -> Self {
        let by =
            |name, key| root.all(name).filter_map(|node| Some((node.attr(key)?, node))).collect();
        Self {
            lists: by("num", "numId"),
            designs: by("abstractNum", "abstractNumId"),
            ..Self::default()
        }
    }

    /// The depth and marker of a paragraph, given with its style's lineage. It is counted.
    pub(super) fn next(&mut self, sources: &[Node<'a, 'a>], counts: bool) -> Option<(u8, String)> {
        let id = sources.iter().find_map(|source| source.value("pPr/numPr/numId"))?;
        let list = *self.lists.get(id)?;
        let mut design = *self.designs.get(list.value("abstractNumId")?)?;
        if let Some(style) = design.value("numStyleLink") {
            design = self
                .designs
                .values()
                .copied()
                .find(|other| other.value("styleLink") == Some(style))?;
        }
        let by_style = |source: &Node<'a, 'a>| {
            design
                .all("lvl")
                .find(|level| {
                    level.value("pStyle").is_some_and(|style| source.attr("styleId") == Some(style))
                })?
                .number("ilvl")
        };
        let depth = sources
            .iter()
            .find_map(|source| {
                source
                    .value("pPr/numPr/ilvl")
                    .and_then(|depth| depth.parse().ok())
                    .or_else(|| by_style(source))
            })
            .unwrap_or(0)
            .min(LEVELS - 1);
        let own = |depth| list.all("lvlOverride").find(|own| own.number("ilvl") == Some(depth));
        let level = |depth| {
            own(depth)
                .and_then(|own| own.child("lvl"))
                .or_else(|| design.all("lvl").find(|level| level.number("ilvl") == Some(depth)))
        };
        let restart = |depth| own(depth)?.value("startOverride")?.parse::<usize>().ok();
        let start = |depth| {
            restart(depth).or_else(|| level(depth)?.value("start")?.parse().ok()).unwrap_or(0)
        };

        let stored = self.counts.entry(design.attr("abstractNumId")?).or_default();
        let mut numbers = *stored;
        if restart(depth).is_some() && counts && self.restarted.insert((id, depth)) {
            numbers[depth] = None;
        }
        numbers[depth] =
            Some(numbers[depth].map_or(start(depth), |number| number.saturating_add(1)));
        (0..depth).for_each(|outer| numbers[outer] = numbers[outer].or(Some(start(outer))));
        (depth + 1..LEVELS)
            .filter(|&inner| level(inner).and_then(|level| level.value("lvlRestart")) != Some("0"))
            .for_each(|inner| numbers[inner] = None);
        if counts {
            *stored = numbers;
        }

        let this = level(depth)?;
        if this.value("numFmt") == Some("bullet") {
            return Some((depth as u8, "-".to_owned()));
        }
        let mut marker = this.value("lvlText")?.to_owned();
        for (outer, number) in numbers.iter().enumerate().take(depth + 1) {
            let numeral = match level(outer)
                .and_then(|level| level.within("numFmt")?.attr("val"))
                .filter(|_| this.child("isLgl").is_none())
            {
                Some("none") => None,
                Some("decimalZero") => Some(Numeral::TwoDigits),
                Some("lowerLetter") => Some(Numeral::LowerLetter),
                Some("upperLetter") => Some(Numeral::UpperLetter),
                Some("lowerRoman") => Some(Numeral::LowerRoman),
                Some("upperRoman") => Some(Numeral::UpperRoman),
                _ => Some(Numeral::Decimal),
            };
            marker = marker.replace(
                &format!("%{}", outer + 1),
                &numeral
                    .zip(*number)
                    .map(|(numeral, number)| numeral.write(number))
                    .unwrap_or_default(),
            );
        }
        (!marker.trim().is_empty()).then(|| (depth as u8, marker.trim().to_owned()))
    }
}
