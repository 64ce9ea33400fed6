"""A mailbox's worth of mail, with what matters among what does not."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..task import Draw
from ..world import Person
from .dates import ago
from .filler import buried, paragraphs
from .text import mail

_ROUTINE = ("Quick note", "Update", "Following up", "For information", "Re: this week", "Re: notes")


@dataclass(frozen=True)
class Message:
    sender: Person
    to: Sequence[Person]
    day: datetime.date
    body: str
    subject: str = ""
    cc: Sequence[Person] = ()

    def eml(self) -> bytes:
        # The time of day comes from the text, so that two mails of one day have different identifiers.
        sent = datetime.datetime.combine(self.day, datetime.time(8)) + datetime.timedelta(
            0, sum(self.body.encode()) % 3e4
        )
        subject = self.subject or _ROUTINE[len(self.body) % len(_ROUTINE)]
        return mail(self.sender, self.to, sent, subject, f"{self.body}\n\n{self.sender.first}\n", cc=self.cc)


def _routine(draw: Draw, reader: Person, count: int) -> list[Message]:
    world, random = draw.world, draw.random
    others = [person for person in world.staff if person != reader]
    bodies = ("\n\n".join(paragraphs(world, random, random.randint(1, 3))) for _ in range(count))
    return [Message(random.choice(others), [reader], ago(random.randint(1, 80)), body) for body in bodies]


def among_routine(draw: Draw, messages: Sequence[Message], reader: Person, count: int) -> list[Message]:
    """With `count` routine ones, from which neither length nor opening words tell them."""
    if not count:
        return list(messages)
    world, random = draw.world, draw.random
    padded = [replace(each, body=buried(world, random, each.body, random.randint(1, 3))) for each in messages]
    return padded + _routine(draw, reader, count)


def mail_folder(draw: Draw, messages: Sequence[Message]) -> dict[str, bytes | str]:
    shuffled = draw.random.sample(messages, len(messages))
    return {f"mail/message-{number:02}.eml": message.eml() for number, message in enumerate(shuffled, 1)}


def mbox(draw: Draw, messages: Sequence[Message]) -> bytes:
    """In no order, like an export of several folders."""
    return b"".join(
        f"From {message.sender.email} {message.day.ctime()}\n".encode()
        + re.sub(rb"(?m)^From ", b">From ", message.eml())
        + b"\n"
        for message in draw.random.sample(messages, len(messages))
    )
