"""Turns a message's texts into a tsvector literal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from crewline.core.words import cut

# PostgreSQL's limits for one tsvector.
_LAST_POSITION = 16_383
_POSITIONS_A_LEXEME = 255
_MOST_BYTES = 1_000_000


def index_words(texts: Sequence[str]) -> str:
    """A literal to cast with `::text::tsvector`. No phrase matches across two of the texts."""
    entries = []
    position = 0
    for text in texts:
        position += 1
        for chunk in text.split():
            for lexemes, width, _, _ in cut(chunk):
                position += width
                for lexeme in lexemes:
                    entries.append(f"'{lexeme}':{position}")
    literal = " ".join(entries)
    if position > _LAST_POSITION or len(literal.encode()) > _MOST_BYTES or _repeats_much(entries):
        return " ".join(_within_size(_beyond_limits(entries, texts)))
    return literal


def pair_lexemes(lexemes: Sequence[str]) -> list[str]:
    """One lexeme for each two neighbours: how phrases are found where positions run out."""
    return [f"{first} {second}" for first, second in pairwise(lexemes)]


def _repeats_much(entries: list[str]) -> bool:
    if len(entries) <= _POSITIONS_A_LEXEME:
        return False
    uses = Counter(entry.rpartition(":")[0] for entry in entries)
    return max(uses.values()) > _POSITIONS_A_LEXEME


def _beyond_limits(entries: list[str], texts: Sequence[str]) -> Iterator[str]:
    """Every word, with the positions that PostgreSQL can keep, and then every pair."""
    positions: dict[str, list[str]] = {}
    for entry in entries:
        quoted, _, position = entry.rpartition(":")
        kept = positions.setdefault(quoted, [])
        if len(kept) < _POSITIONS_A_LEXEME and int(position) <= _LAST_POSITION:
            kept.append(position)
    for quoted, kept in positions.items():
        yield f"{quoted}:{','.join(kept)}" if kept else quoted
    for text in texts:
        words = [word.lexemes[0] for chunk in text.split() for word in cut(chunk) if word.width]
        yield from (f"'{pair}'" for pair in dict.fromkeys(pair_lexemes(words)))


def _within_size(entries: Iterator[str]) -> Iterator[str]:
    size = 0
    for entry in entries:
        # The quotes stand in for the stored count of positions, and the one byte for padding.
        size += len(entry.encode()) + 1
        if size > _MOST_BYTES:
            return
        yield entry
