use std::str::FromStr;

use alcove_protocol::Problem;

use crate::layout::{Rect, Turns};

/// A part of a page, as fractions of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region(Rect);

impl Region {
    pub const WHOLE: Self = Self(Rect { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 });

    pub(crate) fn of(self, (width, height): (f32, f32)) -> Rect {
        let Rect { left, top, right, bottom } = self.0;
        Rect::between((left * width, top * height), (right * width, bottom * height))
    }

    /// Where this part of an upright page lies when the page is turned.
    pub(super) fn turned(self, turns: Turns) -> Self {
        let [left, top, right, bottom] =
            self.0.unturned(4 - turns).relative_to(Self::WHOLE.0.unturned(4 - turns));
        Self(Rect { left, top, right, bottom })
    }
}

/// `page`, a side or corner such as `top-left`, or left, top, right and bottom in percent.
impl FromStr for Region {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let text = text.to_lowercase();
        let numbers = Vec::from_iter(
            text.split(|letter: char| !letter.is_ascii_digit() && letter != '.')
                .filter_map(|number| number.parse::<f32>().ok()),
        );
        let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
        // Halves overlap, so that no line is cut in both.
        let half = |first: bool, second: bool| match (first, second) {
            (true, false) => (0.0, 0.55),
            (false, true) => (0.45, 1.0),
            _ => (0.0, 1.0),
        };
        let bounds = match numbers[..] {
            [left, top, right, bottom] => {
                let whole = if numbers.iter().all(|&number| number <= 1.0) { 1.0 } else { 100.0 };
                Some(Rect {
                    left: left / whole,
                    top: top / whole,
                    right: right / whole,
                    bottom: bottom / whole,
                })
            }
            [] if has(&[
                "top", "upper", "bottom", "lower", "left", "right", "page", "whole", "full", "all",
                "image", "true",
            ]) =>
            {
                let ((left, right), (top, bottom)) = (
                    half(has(&["left"]), has(&["right"])),
                    half(has(&["top", "upper"]), has(&["bottom", "lower"])),
                );
                Some(Rect { left, top, right, bottom })
            }
            [] if has(&["middle", "cent"]) => {
                Some(Rect { left: 0.0, top: 0.25, right: 1.0, bottom: 0.75 })
            }
            _ => None,
        };
        let is_sound = |bounds: &Rect| {
            bounds.width() >= 0.01
                && bounds.height() >= 0.01
                && bounds.right.max(bounds.bottom) <= 1.0
        };
        bounds.filter(is_sound).map(Self).ok_or_else(|| {
            Problem::new(format!("`{text}` is no part of a page")).hint("Give page, top, bottom-left and so on, or left,top,right,bottom in percent, such as 0,40,50,70.")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_is_named_or_measured_and_follows_a_turned_page() {
        let corner: Region = "0,0,50,20".parse().unwrap();
        assert_eq!(corner, "[0, 0, 0.5, 0.2]".parse().unwrap());
        assert_eq!(corner.turned(1), "80,0,100,50".parse().unwrap());
        assert_eq!("Top left".parse::<Region>().unwrap(), "0,0,55,55".parse().unwrap());
        assert!(
            ["50,50,40,60", "0,0,800,600", "chart"]
                .iter()
                .all(|text| text.parse::<Region>().is_err())
        );
    }
}
