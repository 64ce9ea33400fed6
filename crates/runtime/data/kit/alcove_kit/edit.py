"""Replaces text in a Word or PowerPoint file and keeps its formatting."""

import argparse
import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from .command import Mistake, Parser, count, input_file, output_file, save, shorten
from .differences import word_changes
from .package import A, Package, W, local_name
from .runs import paragraph_text, replace_text
from .tracking import Tracker, story_parts

# Characters that look alike, each to one other so that offsets hold.
LOOKALIKES = str.maketrans("\u2018\u2019“”\u2010\u2011\u2013\u00a0\u202f\t\n", "''\"\"---    ")
USAGE = "FILE OLD NEW [--all] [--out OUT] [--track] [--author NAME] [--comment TEXT]"


class Hit(NamedTuple):
    paragraph: Any
    start: int
    end: int
    whole: bool
    """Whether it is not a part of a longer word or number."""

    @property
    def is_copy(self) -> bool:
        """Word keeps a second copy of each text box for older programs."""
        return any(local_name(parent.tag) == "Fallback" for parent in self.paragraph.iterancestors())

    @property
    def context(self) -> str:
        return shorten(paragraph_text(self.paragraph)[max(self.start - 25, 0) : self.end + 25], 110)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = Parser("edit", USAGE, __doc__)
    parser.add_argument("file", metavar="FILE", help="a .docx or .pptx, changed in place unless --out is given")
    parser.add_argument("old", metavar="OLD", help="exact words from one paragraph")
    parser.add_argument("new", metavar="NEW", nargs="?", help="may be left out with --comment")
    parser.add_argument("--all", action="store_true", help="change every occurrence")
    parser.add_argument("--out")
    parser.add_argument("--track", action="store_true", help="as tracked changes (Word)")
    parser.add_argument("--author", metavar="NAME", default="Alcove")
    parser.add_argument("--comment", metavar="TEXT", help="attach a comment (Word)")
    options = parser.parse_intermixed_args(arguments)
    if not options.old.strip():
        raise Mistake("OLD is empty. Quote the words to change, in single quotes if they hold a $.")
    if options.new in (None, options.old) and not options.comment:
        raise Mistake("there is nothing to change. Give a NEW that differs from OLD, or --comment TEXT.")
    return options


def run(arguments: list[str]) -> str:
    options = parse(arguments)
    source = input_file(options.file, ".docx", ".pptx")
    target = output_file(options.out, [], source.suffix.lower()) if options.out else source
    package = Package(source.read_bytes(), source.name)
    is_word = source.suffix.lower() == ".docx"
    if not is_word and (options.track or options.comment):
        raise Mistake("--track and --comment work only in a .docx. Leave them out.")
    parts = story_parts(package) if is_word else [p for p in package.parts if re.search(r"/\w*[sS]lide\w*\.xml$", p)]
    paragraphs = [paragraph for part in parts for paragraph in package.tree(part).iter(W + "p", A + "p")]
    hits, remark = choose(paragraphs, options.old, options.all)
    tracker = Tracker(package, options.author) if options.track or options.comment else None
    commentable = [hit for hit in hits if options.comment and not hit.is_copy and not in_margin(hit.paragraph)]
    if options.comment and not commentable:
        raise Mistake("Word allows no comment in a header or footer. Comment on words in the body.")
    change = tracker.replace_text if tracker and options.track else replace_text
    changes = [] if options.new is None else word_changes(options.old, options.new)
    # From the end, so that earlier offsets hold.
    for hit in reversed(hits):
        if tracker and hit in commentable:
            tracker.comment(hit.paragraph, hit.start, hit.end, options.comment)
        for old_start, old_end, new_start, new_end in reversed(changes):
            change(hit.paragraph, hit.start + old_start, hit.start + old_end, options.new[new_start:new_end])
    save(target, package.to_bytes())
    done = ["tracked" if options.track else "changed"] * bool(changes) + ["commented on"] * bool(options.comment)
    places = count(sum(not hit.is_copy for hit in hits), "place")
    return f"{' and '.join(done).capitalize()} {places} in {target}.{remark}"


def in_margin(paragraph: Any) -> bool:
    return paragraph.getroottree().getroot().tag in (W + "hdr", W + "ftr")


def choose(paragraphs: list[Any], old: str, every: bool) -> tuple[list[Hit], str]:
    hits = [hit for paragraph in paragraphs for hit in find(paragraph, old)]
    if not hits:
        raise Mistake(f"{shorten(old)!r} is not in the file. {suggest(paragraphs, old)}")
    chosen = [hit for hit in hits if hit.whole] or hits
    visible = [hit for hit in chosen if not hit.is_copy]
    if len(visible) > 1 and not every:
        examples = "".join(f"\n  {hit.context}" for hit in visible[:3])
        raise Mistake(f"{shorten(old)!r} occurs {len(visible)} times. Quote more words, or add --all.{examples}")
    left = len(hits) - len(chosen)
    return chosen, f" Left {left} inside a longer word or number." if left else ""


def find(paragraph: Any, old: str) -> list[Hit]:
    text = paragraph_text(paragraph).translate(LOOKALIKES)
    joined = re.compile(r"(?<=[^\W\u2e80-\ud7ff])(?=[^\W\u2e80-\ud7ff])|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")
    return [
        Hit(paragraph, *found.span(), not any(joined.match(text, edge) for edge in found.span()))
        for found in re.finditer(re.escape(old.translate(LOOKALIKES)), text)
    ]


def suggest(paragraphs: list[Any], old: str) -> str:
    longest, nearest = max(len(old) // 3, 3), ""
    for text in map(paragraph_text, paragraphs):
        shared = SequenceMatcher(None, text.lower(), old.lower(), autojunk=False).find_longest_match()
        if shared.size > longest:
            start = max(shared.a - shared.b - 10, 0)
            longest, nearest = shared.size, text[start : start + min(len(old), 200) + 20]
    advice = "Copy exact words from within one paragraph"
    return f"{advice}. The nearest: {nearest!r}" if nearest else f"{advice}, as `alcove read` shows them."
