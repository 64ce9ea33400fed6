"""Office prose that bears on no question, to give documents their real length."""

import re
from random import Random

from ..world import World

_SUBJECTS = (
    "the quarterly planning cycle",
    "the warehouse layout",
    "supplier onboarding",
    "the travel policy",
    "customer feedback",
    "the training calendar",
    "fleet maintenance",
    "the archive move",
    "packaging waste",
    "the intranet redesign",
    "stock counting",
    "the visitor procedure",
    "energy use at the depot",
    "the mentoring scheme",
    "returns handling",
)
_SENTENCES = (
    "{person} gave an update on {subject}, and nothing was raised that needs a decision.",
    "Work on {subject} is going on as planned, with {count} small items still open.",
    "The team in {city} has asked for more notice before any change to {subject}.",
    "Opinions differ on {subject}; most agree that the present arrangement is workable for now.",
    "{person} will circulate a short note on {subject} once the figures have been collected.",
    "A review of {subject} found the paperwork in order, though some of it was filed late.",
    "Colleagues are reminded that questions about {subject} go to the {department} department first.",
    "It was noted that {subject} took about {count} working days last time, which was thought reasonable.",
    "No budget has been set aside for {subject}, and none is expected to be needed.",
    "The pilot in {city} suggests that {subject} can be simplified without new tools.",
    "Several people mentioned {subject} in the survey, mostly to say that it has improved.",
    "The checklist for {subject} has {count} steps, and is kept by the {department} department.",
)
# In characters, on average.
_SENTENCE_LENGTH = 95


def paragraphs(world: World, random: Random, count: int) -> list[str]:
    """Of about 80 words each."""

    def sentence(template: str) -> str:
        person = random.choice(world.staff)
        subject, city, number = random.choice(_SUBJECTS), random.choice(world.cities), random.randint(3, 19)
        return template.format(
            person=person.name, department=person.department, subject=subject, city=city, count=number
        )

    return [" ".join(map(sentence, random.sample(_SENTENCES, 5))) for _ in range(count)]


def buried(world: World, random: Random, text: str, count: int) -> str:
    """As long as `count` paragraphs, with the text in place of some of their sentences, anywhere among them."""
    prose, place = paragraphs(world, random, count), random.randrange(count)
    sentences = re.split(r"(?<=\.) ", prose[place])[round(len(text) / _SENTENCE_LENGTH) :]
    sentences.insert(random.randint(0, len(sentences)), text)
    prose[place] = " ".join(sentences)
    return "\n\n".join(prose)
