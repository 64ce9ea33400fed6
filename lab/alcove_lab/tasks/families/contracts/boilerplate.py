"""Contract prose that bears on no question, though it is full of periods and notices."""

from random import Random

_TOPICS = {
    "Records": "the keeping of records",
    "Personnel": "the conduct of personnel on site",
    "Equipment": "equipment lent by either party",
    "Publicity": "press statements and the use of logos",
    "Safety": "health and safety procedures",
    "Governance": "account review meetings",
    "Training": "the training of users",
    "Environment": "waste and packaging",
    "Documentation": "manuals and release notes",
    "Ethics": "gifts and hospitality",
    "Continuity": "continuity exercises",
    "Site access": "passes and keys",
    "Reporting": "routine management reports",
    "Escalation": "the handling of complaints",
}
_SENTENCES = (
    "Each party shall name a representative who is responsible for {topic}, and may replace that person by giving "
    "{days} days' written notice.",
    "The Supplier shall follow the Customer's reasonable written policies on {topic}, as supplied from time to time.",
    "A request concerning {topic} shall be answered within {days} days, or as soon afterwards as is practicable.",
    "Nothing in this clause obliges either party to act unlawfully in connection with {topic}.",
    "The parties shall review their arrangements for {topic} at least once during each term of this Agreement.",
    "Each party shall bear its own costs in connection with {topic}, unless they agree otherwise in writing.",
    "A failure to insist on any right concerning {topic} is not a waiver of that right.",
    "On expiry or termination, papers relating to {topic} shall be returned within {days} days of a request.",
    "Any disagreement about {topic} shall first be referred to the parties' account managers.",
    "The Supplier shall promptly tell the Customer of any event that materially affects {topic}.",
)


def clauses(random: Random, count: int) -> list[tuple[str, list[str]]]:
    """Titles, each with two paragraphs of about 80 words."""

    def body(topic: str) -> list[str]:
        said = [s.format(topic=topic, days=random.choice([10, 14, 30, 60, 90])) for s in random.sample(_SENTENCES, 8)]
        return [" ".join(said[:4]), " ".join(said[4:])]

    return [(title, body(_TOPICS[title])) for title in random.sample(list(_TOPICS), count)]
