"""REMI tokens merged by byte-pair encoding. Merges cross events, but never sequences."""

import os

import numpy as np
from tokenizers import Tokenizer, models, trainers

from reprise.corpus.sequences import Ragged, Sequences
from reprise.modeling.carriers.remi import RemiCarrier, SymbolCarrier

LEARNING_EVENTS = 1_000_000  # an even sample of a larger training set is enough
_FIRST_LETTER = 0x100  # symbols become letters, in order, since the library merges text

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # runs already take a core each


class BpeCarrier(SymbolCarrier):
    def __init__(self, grid: int, saved: str) -> None:
        self.remi = RemiCarrier(grid)
        self.tokenizer = Tokenizer.from_str(saved)
        self.classes = (self.tokenizer.get_vocab_size(),)

    @staticmethod
    def learn(training: Sequences, merges: int) -> str:
        """The tokenizer, as JSON."""
        remi = RemiCarrier(training.grid)
        stride = -(-int(training.targets.sum()) // LEARNING_EVENTS)
        texts = map(_text, remi.encode(training.take(np.arange(0, len(training), stride))))
        alphabet = list(_text(np.arange(remi.classes[0])))
        trainer = trainers.BpeTrainer(
            vocab_size=len(alphabet) + merges,
            min_frequency=2,
            initial_alphabet=alphabet,
            show_progress=False,
        )
        tokenizer = Tokenizer(models.BPE())
        tokenizer.train_from_iterator((text[:-1] for text in texts), trainer)  # the end stays apart
        return tokenizer.to_str()

    def encode(self, sequences: Sequences) -> Ragged:
        texts = [_text(symbols) for symbols in self.remi.encode(sequences)]
        merged = self.tokenizer.encode_batch_fast(texts)
        return Ragged.of([np.array(one.ids)[:, None] for one in merged])

    def decode(self, tokens: Ragged, bars: Ragged) -> Ragged:
        spellings = {index: text for text, index in self.tokenizer.get_vocab().items()}
        texts = ("".join(spellings[index] for index in ids[:, 0].tolist()) for ids in tokens)
        return self.remi.decode(Ragged.of([_symbols(text) for text in texts]), bars)

    def factors(self, tokens: Ragged) -> None:
        return None


def _text(symbols: np.ndarray) -> str:
    return (symbols + _FIRST_LETTER).astype("<u4").tobytes().decode("utf-32-le")


def _symbols(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)[:, None] - _FIRST_LETTER
