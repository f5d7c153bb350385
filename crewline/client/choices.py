"""Which of a question's options some typed words mean."""

import re

from crewline.client.types import Option
from crewline.core.names import fold

_SHORT_FOR = {"y": "yes", "n": "no"}
_LIKENESS_OF_A_TYPO = 0.75


def goes_by_number(labels: list[str]) -> bool:
    """Whether options may be chosen by position. Among 5 and 10, "2" must not choose 10."""
    return not any(label.strip()[:1].isdigit() for label in labels)


def option_key(options: list[Option], said: str) -> str | None:
    """By its label, else by its key or its number, else `y` and `n` for yes and no."""
    by_label = {fold(one["label"]): one["key"] for one in options}
    spellings = {short: by_label[word] for short, word in _SHORT_FOR.items() if word in by_label}
    spellings |= {fold(one["key"]): one["key"] for one in options}
    if goes_by_number([one["label"] for one in options]):
        spellings |= {str(number): one["key"] for number, one in enumerate(options, 1)}
    spellings |= by_label
    exact = {one["label"]: one["key"] for one in options}
    word = fold(said)
    return exact.get(said.strip()) or spellings.get(word) or spellings.get(word.rstrip(".!"))


def chosen_keys(options: list[Option], said: str) -> list[str]:
    """One option, or several with commas. Empty for anything else."""
    if key := option_key(options, said):
        return [key]
    keys = [option_key(options, part) for part in _parts(said)]
    return [key for key in keys if key] if all(keys) else []


def is_near_miss(options: list[Option], said: str) -> bool:
    """Whether words that chose nothing were probably meant to."""
    labels = [fold(one["label"]) for one in options]
    if not labels or not _parts(said):
        return False
    return _resembles(labels, fold(said)) or all(
        option_key(options, part) or _resembles(labels, fold(part)) for part in _parts(said)
    )


def _resembles(labels: list[str], word: str) -> bool:
    from difflib import get_close_matches  # few commands need it

    return (
        (set(labels) <= set(_SHORT_FOR.values()) and not re.search(r"\s", word) and word.isascii())
        or (word.isdigit() and goes_by_number(labels))
        or (not word.isdigit() and any(label.startswith(word) for label in labels))
        or bool(get_close_matches(word, labels, 1, _LIKENESS_OF_A_TYPO))
    )


def _parts(said: str) -> list[str]:
    return [part for part in said.split(",") if part.strip()]
