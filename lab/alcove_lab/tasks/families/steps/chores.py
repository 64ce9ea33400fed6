"""What each chore changes."""

import dataclasses
from dataclasses import dataclass

from ...task import Changes, Draw

_STATES = "paid late open signed sent booked".split()


@dataclass(frozen=True)
class Desk:
    """A small folder, and the names that a wording may use."""

    files: dict[str, str]
    file: str
    other: str
    # No file has this name yet, nor any folder that one.
    new: str
    folder: str
    # A folder that is there.
    box: str
    # `name` begins one line of each file, and `stranger` is in neither.
    name: str
    stranger: str
    note: str

    @classmethod
    def set_out(cls, draw: Draw) -> "Desk":
        random = draw.random
        name, stranger, *names = random.sample(draw.world.spare_names, 6)
        file, other, new = (f"{stem.lower()}.{random.choice(['txt', 'txt', 'md', 'log'])}" for stem in names[:3])
        folder, box = names[3].lower(), random.choice(draw.world.cities).lower()

        def listing() -> str:
            unlike = [person.last for person in draw.world.staff if name not in person.last]
            lines = [f"{who} {random.choice(_STATES)}" for who in [name, *random.sample(unlike, random.randint(3, 8))]]
            while lines == sorted(lines) or lines[0].startswith(name):
                random.shuffle(lines)
            return "\n".join(lines) + "\n"

        files = {file: listing(), other: listing(), f"{box}/index.txt": listing()}
        return cls(files, file, other, new, folder, box, name, stranger, f"{stranger} {random.choice(_STATES)}")

    def mixed_up(self) -> "Desk":
        """As someone who took the wrong names would have it."""
        return dataclasses.replace(
            self, file=self.other, other=self.file, new=f"{self.new}.bak", folder=f"{self.folder}s"
        )

    @property
    def text(self) -> str:
        return self.files[self.file]

    @property
    def lines(self) -> list[str]:
        return self.text.splitlines()


def write_note(desk: Desk) -> Changes:
    return {desk.new: desk.note}


def add_line(desk: Desk) -> Changes:
    return {desk.file: desk.text + desk.note}


def replace_name(desk: Desk) -> Changes:
    return {desk.file: desk.text.replace(desk.name, desk.stranger)}


def copy_file(desk: Desk) -> Changes:
    return {desk.new: desk.text}


def rename_file(desk: Desk) -> Changes:
    return {desk.new: desk.text, desk.file: None}


def make_folder(desk: Desk) -> Changes:
    return {f"{desk.folder}/": ""}


def delete_file(desk: Desk) -> Changes:
    return {desk.file: None}


def matching_lines(desk: Desk) -> Changes:
    return {desk.new: "\n".join(line for line in desk.lines if desk.name in line)}


def first_line(desk: Desk) -> Changes:
    return {desk.new: desk.lines[0]}


def count_lines(desk: Desk) -> Changes:
    return {desk.new: str(len(desk.lines))}


def sort_lines(desk: Desk) -> Changes:
    return {desk.new: "\n".join(sorted(desk.lines))}


def last_line(desk: Desk) -> Changes:
    return {desk.new: desk.lines[-1]}


def move_file(desk: Desk) -> Changes:
    return {f"{desk.box}/{desk.file}": desk.text, desk.file: None}


def join_files(desk: Desk) -> Changes:
    return {desk.new: desk.text + desk.files[desk.other]}
