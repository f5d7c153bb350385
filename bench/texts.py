"""Seeded chat text, whose word frequencies follow Zipf's law as real text's do."""

import random
from collections.abc import Callable
from itertools import accumulate, cycle

_COMMONEST = "the to is and it a in you that of for on with not this deploy build test error"
_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aiou"]
_VOCABULARY_SIZE = 30_000


def _vocabulary() -> list[str]:
    made_up = random.Random(0)
    words = dict.fromkeys(_COMMONEST.split())
    while len(words) < _VOCABULARY_SIZE:
        words["".join(made_up.choices(_SYLLABLES, k=made_up.randint(2, 4)))] = None
    return list(words)


WORDS = _vocabulary()  # commonest first
_CUMULATIVE_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def chat_text(source: random.Random, length: int = 200) -> str:
    words = source.choices(WORDS, cum_weights=_CUMULATIVE_WEIGHTS, k=length // 3)
    return " ".join(words)[: length - 1].ljust(length - 1, "x") + "."


def texts(seed: int) -> Callable[[], str]:
    """Made in advance, so that making them is not measured."""
    source = random.Random(seed)
    return cycle([chat_text(source) for _ in range(20_000)]).__next__
