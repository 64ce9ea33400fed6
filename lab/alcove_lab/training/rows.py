"""Turns an episode into rows to train on, from the very token ids that were sampled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from ..bench.calls import Call

# What the trainers take for "no loss here".
IGNORED = -100


@dataclass
class Row:
    prompt_ids: list[int]
    # The model's replies, with what the harness put between them. The next two go with it, token for token.
    completion_ids: list[int] = field(default_factory=list)
    # 0 for a token of the harness's.
    weights: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    @property
    def ids(self) -> list[int]:
        return self.prompt_ids + self.completion_ids

    @property
    def labels(self) -> list[int]:
        own = (token if weight else IGNORED for token, weight in zip(self.completion_ids, self.weights, strict=True))
        return [IGNORED] * len(self.prompt_ids) + list(own)


def rows(calls: Sequence[Call], examples: Sequence[int] = ()) -> list[Row]:
    """Every reply is in one row, after exactly the tokens that it was sampled after, less the `examples`.

    A call joins the row that its prompt goes on from. One whose history was compacted or rewritten begins another.
    """
    made: list[Row] = []
    sent: list[int] = []
    for call in calls:
        if not call.output_ids:
            continue
        sent = sent[: call.kept_ids] + call.prompt_ids
        if len(call.logprobs) != len(call.output_ids) or not sent:
            raise ValueError("The sampler's token ids and log-probabilities do not line up")
        prompt = _without(sent, list(examples))
        row = next((row for row in reversed(made) if prompt[: len(row.ids)] == row.ids), None)
        if row is None:
            made.append(row := Row(prompt))
        between = prompt[len(row.ids) :]
        row.completion_ids += between + call.output_ids
        row.weights += [0] * len(between) + [1] * len(call.output_ids)
        row.logprobs += [0.0] * len(between) + call.logprobs
    return made


def _without(ids: list[int], part: list[int]) -> list[int]:
    for start in range(len(ids) - len(part) + 1):
        if ids[start : start + len(part)] == part:
            return ids[:start] + ids[start + len(part) :]
    raise ValueError("The prompt does not hold the examples' tokens")


def one_row(made: Sequence[Row], random: Random) -> Row:
    """GRPO takes one row an episode. One of n, drawn evenly and weighed n times, has the gradient of all on average."""
    row = random.choice(made)
    return Row(row.prompt_ids, row.completion_ids, [weight * len(made) for weight in row.weights], row.logprobs)
