//! The numbers of list items, as word processors write them.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Numeral {
    #[default]
    Decimal,
    TwoDigits,
    LowerLetter,
    UpperLetter,
    LowerRoman,
    UpperRoman,
}

impl Numeral {
    /// From the sample that OpenDocument and HTML give: 1, a, A, i or I.
    pub(crate) fn like(sample: &str) -> Self {
        match sample {
            "a" => Self::LowerLetter,
            "A" => Self::UpperLetter,
            "i" => Self::LowerRoman,
            "I" => Self::UpperRoman,
            _ => Self::Decimal,
        }
    }

    pub(crate) fn write(self, number: usize) -> String {
        match self {
            Self::TwoDigits => format!("{number:02}"),
            _ if !(1..4000).contains(&number) => number.to_string(),
            Self::Decimal => number.to_string(),
            // After z come aa and bb.
            Self::LowerLetter => {
                char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26))
            }
            Self::UpperLetter => Self::LowerLetter.write(number).to_uppercase(),
            Self::LowerRoman => roman(number),
            Self::UpperRoman => roman(number).to_uppercase(),
        }
    }
}

fn roman(mut number: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut written = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        written += &letters.repeat(number / value);
        number %= value;
    }
    written
}
