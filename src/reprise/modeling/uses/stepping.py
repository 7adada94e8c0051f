"""Run a model a token at a time over several sequences at once, with a key-value cache."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reprise.corpus.sequences import Ragged
from reprise.modeling.carriers.event import NOTE, REST
from reprise.modeling.codec import Batch, Lookups
from reprise.modeling.hints import look_back
from reprise.modeling.hints.hint import Hint
from reprise.modeling.learner import Learner
from reprise.modeling.uses.cache import Cache

_PITCH_FIELD = 3


@dataclass(eq=False)
class Draft:
    """A sequence being written. Its tokens past those chosen so far are guesses.

    The model's inputs and hints are functions of a whole sequence. They are worked out for the
    guesses, and again only when a choice departs from them.
    """

    bars: np.ndarray
    tokens: np.ndarray  # [tokens, fields]
    given: int = 0  # how many of them are a prompt
    finished: bool = False  # by its end token, or by whoever chooses
    batch: Batch | None = None
    first: int = 0  # its first row in that batch

    def settle(self, place: int, field: int, value: int) -> None:
        if self.tokens[place, field] != value:
            self.tokens, self.batch = self.tokens[: place + 1].copy(), None
            self.tokens[place, field] = value


# From some drafts, a field and its logits for [drafts, classes], to a class for each.
Choose = Callable[[list[Draft], int, np.ndarray], np.ndarray]


class Stepper:
    def __init__(self, learner: Learner, dtype: torch.dtype = torch.float32) -> None:
        self.learner, self.codec, self.dtype = learner, learner.codec, dtype
        self.model = copy.deepcopy(learner.model).to("cpu", dtype)
        self._floats = self.model.norm.weight.detach().numpy().dtype
        example = self.codec.example().targets
        self.guess, self.end = example[example[:, 0] >= 0][[0, -1]]
        self.place = 0

    @torch.inference_mode()
    def write(self, drafts: list[Draft], choose: Choose) -> None:
        """Until all are finished."""
        recipe, looking = self.learner.recipe, self.model.decoder.look_back
        self.cache = Cache(recipe, recipe.layers, self.model.bias, len(drafts), self.dtype)
        self.look_back = Cache(
            recipe, 1, looking.bias if looking else None, len(drafts), self.dtype
        )
        for self.place in count():
            self._prepare(drafts)
            clocks = self._gathered(drafts, lambda batch: batch.clock)
            self._decode(drafts, self.states(drafts, clocks), clocks, choose)
            going = [row for row, draft in enumerate(drafts) if not draft.finished]
            if not going:
                return
            if len(going) < len(drafts):
                drafts = [drafts[row] for row in going]
                self.cache.keep(going)
                self.look_back.keep(going)

    def states(self, drafts: list[Draft], clocks: np.ndarray) -> Tensor:
        """The backbone's, for [drafts, width], at the present place."""

        def tensor(path: str) -> Tensor:
            return torch.from_numpy(self._gathered(drafts, attrgetter(path)))

        content, time = (
            Lookups(tensor(f"{part}.ids"), tensor(f"{part}.features"), rows=0)
            for part in ("content", "time")
        )
        places = np.full(len(drafts), self.place)
        attend = self.cache.step(self.place, clocks, clocks)
        return self.model.states(Batch(content, time, places, places, None, ()), attend)

    def _decode(
        self, drafts: list[Draft], states: Tensor, clocks: np.ndarray, choose: Choose
    ) -> None:
        """The decoder's chain. Training has all fields at once; here each waits for the last."""
        decoder, state = self.model.decoder, states
        asked = np.array([self.place >= draft.given for draft in drafts])
        if not (asked.any() or decoder.look_back):
            return
        chosen = np.array([draft.tokens[self.place] for draft in drafts])
        chosen[asked] = -1
        for index, head in enumerate(decoder.heads):
            if index:
                told = torch.from_numpy(chosen[:, index - 1] + decoder.firsts[index - 1])
                state = decoder.cell(decoder.feedback(told), state)
            if self.codec.arm.hints:
                self._prepare(drafts)
            if decoder.look_back and index == look_back.FIELD:
                ahead = self._gathered(drafts, lambda batch: batch.next_clock)
                attend = self.look_back.step(self.place, ahead, clocks)
                state = state + decoder.look_back(decoder.norm(state), states, attend)
            if len(rows := np.flatnonzero(asked & _applies(chosen[:, 0], index))):
                x, hinted = decoder.weighings[index](decoder.norm(state), self._hint(drafts, index))
                logits = hinted.applied_to(head(x)).numpy()[rows].astype(float)
                chosen[rows, index] = choose([drafts[row] for row in rows], index, logits)
            for draft, value in zip(drafts, chosen[:, index], strict=True):
                draft.settle(self.place, index, value)
        for draft, value in zip(drafts, chosen[:, 0], strict=True):
            draft.finished |= bool(value == self.end[0])

    def _hint(self, drafts: list[Draft], index: int) -> Hint:
        if not (self.codec.arm.hints and (example := drafts[0].batch)):
            return Hint()
        return Hint(
            **{
                name: self._gathered(
                    drafts, lambda batch, name=name: vars(batch.hints[index])[name]
                )
                for name, part in vars(example.hints[index]).items()
                if part is not None
            }
        )

    def _prepare(self, drafts: list[Draft]) -> None:
        """Guess that the next token repeats the last, and work out whatever is out of date."""
        for draft in drafts:
            if len(draft.tokens) == self.place:
                is_whole = self.place and draft.tokens[-1].min() >= 0
                guess = draft.tokens[-1] if is_whole else self.guess
                draft.tokens, draft.batch = np.vstack([draft.tokens, guess]), None
        if stale := [draft for draft in drafts if draft.batch is None]:
            tokens = Ragged.of([draft.tokens for draft in stale])
            bars = Ragged.of([draft.bars for draft in stale])
            batch = self.codec.batch(tokens, bars, self.model.device)
            for draft, first in zip(stale, tokens.offsets.tolist(), strict=False):
                draft.batch, draft.first = batch, first

    def _gathered(self, drafts: list[Draft], part: Callable[..., Any]) -> np.ndarray:
        """Each draft's present row of that part of its batch, or zeros if the arm has none."""
        if part(drafts[0].batch) is None:
            return np.zeros(len(drafts), np.int64)
        rows = np.array([np.asarray(part(one.batch))[one.first + self.place] for one in drafts])
        return rows.astype(self._floats) if rows.dtype.kind == "f" else rows


def _applies(kinds: np.ndarray, index: int) -> np.ndarray:
    """Only the event carrier has later fields: its end has none, and a rest has no pitch."""
    return (index == 0) | (kinds == NOTE) | ((kinds == REST) & (index != _PITCH_FIELD))
