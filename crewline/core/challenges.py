"""Proof-of-Cognition puzzles: short, generated, with one answer that is hard to guess blindly."""

import random
import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

_KINDS = {
    "animals": "badger camel dolphin donkey ferret giraffe leopard otter panda rabbit walrus zebra",
    "fruits": "apple apricot banana cherry grape lemon mango melon papaya peach pear pineapple",
    "musical instruments": "accordion banjo cello clarinet flute guitar harp oboe piano violin",
    "vehicles": "ambulance bicycle bus canoe ferry helicopter scooter taxi tractor tram truck van",
    "countries": "brazil canada egypt finland france india japan kenya mexico norway peru spain",
    "pieces of clothing": "blouse coat glove hat jacket scarf shirt skirt sock sweater trousers",
}
WORDS_BY_KIND = {kind: words.split() for kind, words in _KINDS.items()}
_NAMES = (
    *("Alice", "Bruno", "Carmen", "Dmitri", "Elena", "Farid", "Greta", "Hugo", "Ingrid", "Jamal"),
    *("Keiko", "Lars", "Mina", "Nadia", "Omar", "Priya", "Rosa", "Sven", "Tariq", "Vera"),
)
_COMPARISONS = (
    ("older", "younger", "oldest", "youngest"),
    ("taller", "shorter", "tallest", "shortest"),
    ("faster", "slower", "fastest", "slowest"),
)
_FORM = "Answer with only those words, separated by spaces."
_random = random.SystemRandom()


@dataclass(frozen=True)
class Puzzle:
    question: str
    answer: str


def new_challenge() -> Puzzle:
    task, words = _random.choice((_pick_a_kind, _rank_people, _follow_a_parcel, _edit_a_list))()
    return Puzzle(f"{task} {_FORM}", " ".join(words).lower())


def is_right(expected: str, given: str) -> bool:
    """Only the words and their order count: not case, punctuation, `and` or an `Answer:` label."""
    return _answer_words(given) == _answer_words(expected)


def _answer_words(answer: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", answer).casefold())
    return [word for word in words if word not in {"the", "answer", "is", "and", "then"}]


def _shuffled(items: list[str]) -> list[str]:
    return _random.sample(items, len(items))


def _any_words(count: int, *, but: str = "") -> list[str]:
    return _random.sample(
        [w for kind in WORDS_BY_KIND if kind != but for w in WORDS_BY_KIND[kind]], count
    )


def _pick_a_kind() -> tuple[str, list[str]]:
    kind = _random.choice(list(WORDS_BY_KIND))
    wanted = _random.sample(WORDS_BY_KIND[kind], 5)
    listed = _shuffled(wanted + _any_words(9, but=kind))
    return (
        f"Here is a list: {', '.join(listed)}. Name all the {kind} in it, in the order listed.",
        [word for word in listed if word in wanted],
    )


def _rank_people() -> tuple[str, list[str]]:
    more, less, most, least = _random.choice(_COMPARISONS)
    people = _random.sample(_NAMES, 6)
    facts = [
        _random.choice((f"{one} is {more} than {other}.", f"{other} is {less} than {one}."))
        for one, other in pairwise(people)
    ]
    return f"{' '.join(_shuffled(facts))} Name all six people, from {most} to {least}.", people


def _follow_a_parcel() -> tuple[str, list[str]]:
    people = _random.sample(_NAMES, 9)
    route, bystanders = people[:6], people[6:]
    facts = [
        _random.choice((f"{one} hands it to {other}.", f"{other} gets it from {one}."))
        for one, other in pairwise(route)
    ] + [f"{name} never touches it." for name in bystanders]
    return (
        f"A parcel is passed along. These facts are in no order. {' '.join(_shuffled(facts))}"
        " Name everyone who holds the parcel, from first to last.",
        route,
    )


def _edit_a_list() -> tuple[str, list[str]]:
    *words, new = _any_words(8)
    start = ", ".join(words)
    removed, replaced, moved = _random.sample(words, 3)
    kept = [new if word == replaced else word for word in words if word not in (removed, moved)]
    place, result = _random.choice((("front", [moved, *kept]), ("end", [*kept, moved])))
    steps = [
        f"Remove {removed}.",
        f"Replace {replaced} with {new}.",
        f"Move {moved} to the {place}.",
    ]
    return (
        f"Start with this list: {start}. {' '.join(_shuffled(steps))} Give the list that results.",
        result,
    )
