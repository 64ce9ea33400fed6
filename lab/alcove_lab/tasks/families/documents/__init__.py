"""Documents, slides and design."""

from . import board_deck, flyer, house_style, letters, one_pager, review_merge, roll_forward

FAMILIES = [
    module.FAMILY for module in (board_deck, roll_forward, letters, house_style, review_merge, one_pager, flyer)
]
