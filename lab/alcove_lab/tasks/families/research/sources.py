"""Where the evidence lies: a small web, or a folder of documents. No name or number hints at what matters."""

import datetime
from collections.abc import Iterator, Mapping, Sequence

from ....grading.values import fold
from ...making.blocks import Block
from ...making.dates import spelled
from ...making.filler import paragraphs
from ...making.office import word
from ...making.pictures import pdf, scan
from ...making.text import markdown, page
from ...task import Draw, Files
from ...world import TODAY

_SITES = {
    "gazette": "The Trade Gazette",
    "register": "Companies Register",
    "authority": "Markets and Standards Authority",
    "bizfacts": "BizFacts: instant summaries, generated automatically",
    "forum": "Shop Floor, the open forum",
}
_TOPICS = (
    "apprenticeships", "energy costs", "export paperwork", "late payment", "software subscriptions", "packaging rules",
    "takeover talk", "annual reports", "hiring plans", "market forecasts", "plant safety", "data security",
)  # fmt: skip
_HEADLINES = ("{firm} speaks out on {topic}", "What {topic} could mean for {city}", "{firm} hosts a day on {topic}")
_CHATTER = (
    "Trade bodies in {city} say that members ask about {topic} more than they did.",
    "Few in the industry expect the debate over {topic} to be settled soon.",
    "A survey of {count} managers found no agreement about {topic}.",
    "Smaller firms tend to leave {topic} to their advisers, often until late in the year.",
    "A seminar on {topic} in {city} drew about {count} people and ran over time.",
    "Analysts caution against reading much into one quarter, particularly where {topic} are discussed.",
    "Customers, for their part, say that they care more about delivery times than about {topic}.",
    "Lenders have begun to include a question on {topic} in their yearly reviews.",
    "The chamber of commerce in {city} keeps a reading list on {topic}, now {count} items long.",
    "Conditions were described as steady, although order books vary from one region to the next.",
)


def after(draw: Draw, day: datetime.date, least: int, most: int) -> datetime.date:
    return day + datetime.timedelta(draw.random.randint(least, most))


def fresh_names(draw: Draw) -> Iterator[str]:
    return iter(draw.random.sample(draw.world.spare_names, len(draw.world.spare_names)))


def chatter(draw: Draw, count: int) -> list[str]:
    """Paragraphs of trade talk that bear on no question."""
    random = draw.random

    def sentence(text: str) -> str:
        return text.format(
            city=random.choice(draw.world.cities), topic=random.choice(_TOPICS), count=random.randint(20, 90)
        )

    return [" ".join(map(sentence, random.sample(_CHATTER, 4))) for _ in range(count)]


class _Store:
    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self.files: dict[str, bytes | str] = {}
        self._numbers = iter(draw.random.sample(range(10_000, 100_000), 1500))

    def put(self, stem: str, suffix: str, content: bytes | str) -> str:
        path = f"{stem}-{next(self._numbers)}.{suffix}"
        self.files[path] = content
        return path


class Web(_Store):
    def add(
        self,
        site: str,
        title: str,
        blocks: Sequence[Block],
        day: datetime.date | None = None,
        links: Mapping[str, str] | None = None,
    ) -> str:
        """A page with a date is an article, and runs on as articles do."""
        if day:
            blocks = [f"Published {spelled(day)}", *blocks, *chatter(self.draw, self.draw.size(0, 1, 3))]
        folder = f"{site.lower()}/{day.year}" if day else site.lower()
        markup = page(title, blocks, site=_SITES.get(site, site), links=links)
        return self.put(f"{folder}/{'-'.join(fold(title).split()[:6])}", "html", markup)

    def attach(self, site: str, blocks: Sequence[Block], *, scanned: bool = False) -> str:
        """A PDF, which only a link leads to."""
        return self.put(
            f"{site.lower()}/files/document", "pdf", scan(blocks, self.draw.random) if scanned else pdf(blocks)
        )

    def finished(self, firms: Sequence[str]) -> Files:
        """With idle stories, many about the firms in question, so that a search brings up more than the evidence."""
        draw, random = self.draw, self.draw.random
        firms = [*firms, *(company.name for company in random.sample(draw.world.customers, 12))]
        for _ in range(max(draw.size(10, 30, 70), draw.size(30, 120, 260) - len(self.files))):
            firm, topic, city = random.choice(firms), random.choice(_TOPICS), random.choice(draw.world.cities)
            title = random.choice(_HEADLINES).format(firm=firm, topic=topic, city=city)
            body = f"{firm} was among those asked about {topic}, and said that it keeps the matter under review."
            self.add(
                random.choice(["gazette", "gazette", "forum", "bizfacts"]), title, [body], after(draw, TODAY, -2000, -2)
            )
        return self.files


class Folder(_Store):
    def add(self, folder: str, blocks: Sequence[Block], *, scanned: bool = False) -> str:
        """In any of the formats that an office accumulates."""
        stem, random = f"{folder}/doc", self.draw.random
        if scanned:
            return self.put(stem, "pdf", scan(blocks, random))
        suffix = random.choices(["md", "pdf", "docx"], [2, 5, 1])[0] if self.draw.grade > 2 else "md"
        return self.put(
            stem, suffix, markdown(blocks) if suffix == "md" else (pdf if suffix == "pdf" else word)(blocks)
        )

    def padding(self, count: int) -> list[str]:
        """Paragraphs of office prose, more of them at each grade."""
        return paragraphs(self.draw.world, self.draw.random, self.draw.size(0, count // 3, count * 3 // 2))
