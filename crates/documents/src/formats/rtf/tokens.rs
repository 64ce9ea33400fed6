#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Open,
    Close,
    Control(&'a str, Option<i32>),
    /// In the code page of the font in hand.
    Byte(u8),
}

pub(super) struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn take_text(&mut self, is_wanted: impl Fn(usize, u8) -> bool) -> &'a str {
        let length =
            self.0.iter().enumerate().take_while(|(index, byte)| is_wanted(*index, **byte)).count();
        std::str::from_utf8(self.take(length)).unwrap_or_default()
    }

    fn control(&mut self) -> Token<'a> {
        let word = self.take_text(|_, byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            return match self.take(1) {
                b"'" => Token::Byte(
                    u8::from_str_radix(
                        self.take_text(|index, byte| index < 2 && byte.is_ascii_hexdigit()),
                        16,
                    )
                    .unwrap_or(b'?'),
                ),
                [byte @ (b'\\' | b'{' | b'}')] => Token::Byte(*byte),
                b"\n" | b"\r" => Token::Control("par", None),
                sign => Token::Control(std::str::from_utf8(sign).unwrap_or_default(), None),
            };
        }
        let is_signed = self.0.get(1).is_some_and(u8::is_ascii_digit);
        let number = self
            .take_text(|index, byte| {
                byte.is_ascii_digit() || index == 0 && byte == b'-' && is_signed
            })
            .parse::<i32>()
            .ok();
        self.take(usize::from(self.0.first() == Some(&b' ')));
        if word == "bin" {
            self.take(number.unwrap_or(0).max(0) as usize);
        }
        Token::Control(word, number)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            return Some(match *self.take(1).first()? {
                b'\r' | b'\n' => continue,
                b'{' => Token::Open,
                b'}' => Token::Close,
                b'\\' => self.control(),
                byte => Token::Byte(byte),
            });
        }
    }
}
