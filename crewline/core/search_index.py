"""Turns a message's texts into a tsvector literal."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from crewline.core.words import chunks, cut, is_hash

# The lexeme of a text too varied for pairs to fit, in which a phrase's words match in any order.
# No word holds a space.
PAIRS_LEFT_OUT = " "

# PostgreSQL's limits for one tsvector.
_LAST_POSITION = 16_383
_POSITIONS_A_LEXEME = 255
_MOST_BYTES = 1_040_000
_SHORT_HASH = 7
_SHORT_TEXT = 1_500  # characters


def index_words(texts: Sequence[str]) -> str:
    """A literal to cast with `::text::tsvector`. No phrase matches across two of the texts."""
    if sum(map(len, texts)) <= _SHORT_TEXT and (literal := _listed_in_order(texts)) is not None:
        return literal
    return _grouped_by_lexeme(texts)


def _listed_in_order(texts: Sequence[str]) -> str | None:
    """PostgreSQL groups the entries itself. None if there are enough to reach one of its limits."""
    entries, position = [], 0
    for text in texts:
        position += 1
        for words in map(cut, chunks(text)):
            for lexemes, width, _, _ in words:
                position += width
                for lexeme in lexemes:
                    entries.append(f"'{lexeme}':{position}")
    return " ".join(entries) if position < _POSITIONS_A_LEXEME else None


def _grouped_by_lexeme(texts: Sequence[str]) -> str:
    positions: dict[str, list[int]] = {}
    rows: list[list[str]] = []  # for each text, the lexemes that a query would ask for
    position, ran_out = 0, False
    for text in texts:
        position += 1
        rows.append(row := [])
        for chunk in chunks(text):
            for lexemes, width, _, _ in cut(chunk):
                position += width
                if width:
                    row.append(lexemes[0])
                for lexeme in lexemes:
                    kept = positions.setdefault(lexeme, [])
                    if position <= _LAST_POSITION and len(kept) < _POSITIONS_A_LEXEME:
                        kept.append(position)
                    else:
                        ran_out = True
    if ran_out:
        positions |= {pair: [] for row in rows for pair in pair_lexemes(row)}
    if sum(map(_size, positions.items())) > _MOST_BYTES:
        positions = _within_size(positions, [lexeme for row in rows for lexeme in row])
    return " ".join(
        [
            f"'{lexeme}':{','.join(map(str, kept))}" if kept else f"'{lexeme}'"
            for lexeme, kept in positions.items()
        ]
    )


def pair_lexemes(lexemes: Iterable[str]) -> list[str]:
    """One lexeme for each two neighbours: how phrases are found where positions run out."""
    short = [
        lexeme[:_SHORT_HASH] if len(lexeme) > _SHORT_HASH and is_hash(lexeme) else lexeme
        for lexeme in lexemes
    ]
    return [f"{first} {second}" for first, second in pairwise(short)]


def _size(entry: tuple[str, list[int]]) -> int:
    """As stored: positions take two bytes each, two for their count and one of padding."""
    lexeme, positions = entry
    return len(lexeme.encode()) + (2 * len(positions) + 3 if positions else 0)


def _within_size(positions: dict[str, list[int]], whole_words: list[str]) -> dict[str, list[int]]:
    """Whole words before their parts, and no pairs or positions. Any cut falls in the middle."""
    unique = list(dict.fromkeys(whole_words))
    from_both_ends = (
        lexeme for ends in zip(unique, reversed(unique), strict=True) for lexeme in ends
    )
    parts = (lexeme for lexeme in positions if " " not in lexeme)
    kept: dict[str, list[int]] = {}
    size = 0
    for lexeme in dict.fromkeys([PAIRS_LEFT_OUT, *from_both_ends, *parts]):
        size += _size((lexeme, []))
        if size > _MOST_BYTES:
            break
        kept[lexeme] = []
    return kept
