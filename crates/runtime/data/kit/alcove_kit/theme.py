"""The look that every format shares. Colours are hexadecimal RGB."""

INK = "1F2933"
NAVY = "1B3A57"
MUTED = "52606D"
RULE = "D5DBE1"
TINT = "F3F6F9"
SERIES = ("0072B2", "E69F00", "009E73", "CC79A7", "56B4E9", "D55E00", "7B8794", "1B3A57")
ACCENT = SERIES[0]
FONT = "Arial"
CODE_FONT = "Courier New"


def series_colour(index: int) -> str:
    return SERIES[index % len(SERIES)]
