"""Generates a batch of replies with transformers, keeping each token's id and log-probability."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import llguidance.torch
import torch
from transformers import AttentionInterface, DynamicCache

# The model must be set to it. It suits plain attention alone, with no sliding window or recurrent layer.
ATTENTION = "shared_start"


@dataclass
class Sequel:
    prompt: list[int]
    temperature: float
    most: int
    # An llguidance matcher.
    grammar: Any = None
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def choose(self, logits: Any) -> None:
        if self.grammar:
            allowed = llguidance.torch.allocate_token_bitmask(1, len(logits))
            llguidance.torch.fill_next_token_bitmask(self.grammar, allowed, 0)
            bits = (allowed[0, :, None] >> torch.arange(32)) & 1
            logits = logits.masked_fill(bits.flatten()[: len(logits)] == 0, -torch.inf)
        logprobs = (logits / (self.temperature or 1)).log_softmax(-1)
        token = int(_draw(logprobs.exp()) if self.temperature else logprobs.argmax())
        self.ids.append(token)
        self.logprobs.append(float(logprobs[token]))
        if self.grammar:
            self.grammar.consume_token(token)


def _draw(chances: Any) -> Any:
    """torch.multinomial draws a number for every word, which takes longer than the model."""
    sums = chances.double().cumsum(0)
    return torch.searchsorted(sums, torch.rand((), dtype=sums.dtype) * sums[-1])


def _attend(module: Any, query: Any, key: Any, value: Any, mask: Any, scaling: float, start: Any, **_: object) -> Any:
    """Attention over each row's own keys and over `start`, which all rows share and none has a copy of."""
    rows, heads, length, width = query.shape
    query = (query * scaling).reshape(rows, key.shape[1], -1, width)
    scores = (query @ key.mT).masked_fill(~mask.repeat(1, 1, heads // key.shape[1], 1), torch.finfo(key.dtype).min)
    if start is None:
        mixed = scores.softmax(-1) @ value
    else:
        shared = start.layers[module.layer_idx]
        shares = torch.cat([scores, torch.einsum("rhqw,hkw->rhqk", query, shared.keys[0])], -1).softmax(-1)
        own, others = shares.split([key.shape[2], shared.keys.shape[2]], -1)
        mixed = own @ value + torch.einsum("rhqk,hkw->rhqw", others, shared.values[0])
    return mixed.reshape(rows, heads, length, width).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attend)


class _Batch:
    def __init__(self, model: Any, start: Any = None) -> None:
        self._model, self._start, self.cache = model, start, DynamicCache()
        # Which of each row's places hold a token, and not padding.
        self._filled = torch.tensor([], dtype=torch.bool)

    def feed(self, rows: Sequence[Sequence[int]]) -> Any:
        """Gives each row's logits for what comes next."""
        length, device = max(map(len, rows)), self._model.device
        padded = torch.tensor([[-1] * (length - len(row)) + list(row) for row in rows])
        self._filled = torch.cat([self._filled, padded >= 0], 1)
        places = self._filled.shape[1]
        positions = self._filled.cumsum(1)[:, -length:] - 1 + (self._start.get_seq_length() if self._start else 0)
        mask = self._filled[:, None, None, :] & torch.ones(length, places, dtype=torch.bool).tril(places - length)
        inputs = (tensor.to(device) for tensor in (padded.clamp(min=0), mask, positions.clamp(min=0)))
        return self._model(*inputs, self.cache, logits_to_keep=1, start=self._start).logits[:, -1].float().cpu()

    def keep(self, rows: list[int]) -> None:
        self.cache.batch_select_indices(torch.tensor(rows))
        self._filled = self._filled[rows]


def generate(model: Any, sequels: Sequence[Sequel], end: int) -> None:
    """What all prompts begin with is computed once, and so is a repeated prompt."""
    prompts = list(dict.fromkeys(tuple(sequel.prompt) for sequel in sequels))
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    shared = [ids[0] for ids in itertools.takewhile(lambda ids: len(set(ids)) == 1, columns)]
    with torch.inference_mode():
        start = _Batch(model)
        if shared:
            start.feed([shared])
        batch = _Batch(model, start.cache if shared else None)
        places = [prompts.index(tuple(sequel.prompt)) for sequel in sequels]
        logits = batch.feed([prompt[len(shared) :] for prompt in prompts])[places]
        batch.keep(places)
        while True:
            for sequel, row in zip(sequels, logits, strict=True):
                sequel.choose(row)
            going = [place for place, s in enumerate(sequels) if s.ids[-1] != end and len(s.ids) < s.most]
            if not going:
                return
            if len(going) < len(sequels):
                batch.keep(going)
                sequels = [sequels[place] for place in going]
            logits = batch.feed([sequel.ids[-1:] for sequel in sequels])
