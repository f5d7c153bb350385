"""Turns what was typed into a tsquery literal, and finds the words that it matched."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from crewline.core.errors import invalid
from crewline.core.search_index import pair_lexemes
from crewline.core.words import QUOTES, Word, as_option, cut

# Past these a query matches nothing: cutting it short would match messages that lack the rest.
_LONGEST_QUERY = 4_000
# PostgreSQL walks a word's index entries once for each time that the query names it.
_MOST_USES_OF_A_WORD = 128
# `--force` and `->` exclude nothing. A quote that is never closed is ordinary punctuation.
_TERM = re.compile(rf"(?P<minus>(?<!\S)-(?![->\s]))?(?:[{QUOTES}][^{QUOTES}]*[{QUOTES}]|\S+)")


class _Term(NamedTuple):
    """Words in a row: a quoted phrase, or the parts of `apt-get` or `/etc/hosts`."""

    lexemes: tuple[str, ...]
    excluded: bool = False

    def tsquery(self) -> str:
        first, *rest = self.lexemes
        found = _in_a_row(self.lexemes)
        if rest:
            found = f"({found} | {_join('&', _quoted(dict.fromkeys(pair_lexemes(self.lexemes))))})"
        if not self.excluded:
            return found
        # `ls -la` must not rule out the very messages that say `ls -la`.
        return f"(!{found} | {_in_a_row([as_option(first), *rest])})"


class _Place(NamedTuple):
    chunk_number: int
    chunk: str
    word: Word


@dataclass(frozen=True)
class SearchQuery:
    alternatives: Sequence[Sequence[_Term]]
    """A message matches when it meets every term of any one of these."""

    @property
    def tsquery(self) -> str | None:
        """A literal to cast with `::text::tsquery`, or None when nothing can match."""
        if not self.alternatives:
            return None
        return _join(
            "|", [_join("&", [term.tsquery() for term in terms]) for terms in self.alternatives]
        )

    def highlights(self, texts: Sequence[str]) -> list[str]:
        """The words of a message that matched, as they stand in it, in order, without repeats."""
        wanted = [[t.lexemes for t in terms if not t.excluded] for terms in self.alternatives]
        lexemes = {lexeme for phrases in wanted for phrase in phrases for lexeme in phrase}
        places, bits = _locate(texts, lexemes)
        spans: set[tuple[int, int]] = set()
        for phrases in wanted:
            matches = [_find(phrase, bits) for phrase in phrases]
            if all(matches):
                spans.update(*matches)
        return list(
            dict.fromkeys(
                written for start, end in sorted(spans) for written in _written(places[start:end])
            )
        )


def parse_query(text: str) -> SearchQuery:
    """All words must match; `"a phrase"`, `-word` and `or`, which binds loosest, also work."""
    text = " ".join(text.split())
    if not text:
        raise invalid("`query` is blank. Give at least one word to search for.")
    if len(text) > _LONGEST_QUERY:
        return SearchQuery([])
    typed = [
        (found[0].lower() == "or", _Term(lexemes, excluded=bool(found["minus"])))
        for found in _TERM.finditer(text)
        if (lexemes := tuple(word.lexemes[0] for word in _words(found[0]) if word.width))
    ]
    if not typed:
        # Punctuation, such as `&&` or `:)`, counts only when there is nothing else to look for.
        signs = [chunk for chunk in text.split() if chunk.strip(QUOTES)] or text.split()
        typed = [(False, _Term(cut(sign)[0].lexemes)) for sign in signs]
    alternatives = _split_at_or(typed)
    uses = Counter(lexeme for terms in alternatives for term in terms for lexeme in term.lexemes)
    return SearchQuery(alternatives if max(uses.values()) <= _MOST_USES_OF_A_WORD else [])


def _split_at_or(typed: list[tuple[bool, _Term]]) -> list[tuple[_Term, ...]]:
    """An `or` with nothing on one side is an ordinary word."""
    alternatives: list[list[_Term]] = [[]]
    for number, (is_or, term) in enumerate(typed, 1):
        if is_or and alternatives[-1] and number < len(typed):
            alternatives.append([])
        else:
            alternatives[-1].append(term)
    return list(dict.fromkeys(tuple(dict.fromkeys(terms)) for terms in alternatives))


def _words(text: str) -> list[Word]:
    return [word for chunk in text.split() for word in cut(chunk)]


def _quoted(lexemes: Iterable[str]) -> list[str]:
    return [f"'{lexeme}'" for lexeme in lexemes]


def _in_a_row(lexemes: Sequence[str]) -> str:
    return _join("<->", _quoted(lexemes))


def _join(operator: str, operands: Sequence[str]) -> str:
    """As a balanced tree, since PostgreSQL recurses over a query and its stack is limited."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return f"({_join(operator, operands[:half])} {operator} {_join(operator, operands[half:])})"


def _locate(texts: Sequence[str], lexemes: set[str]) -> tuple[list[_Place], dict[str, int]]:
    """The texts' words, and for each lexeme a number with a bit set for each place that has it."""
    places: list[_Place] = []
    bits: dict[str, int] = defaultdict(int)
    for text in texts:
        for number, chunk in enumerate(text.split()):
            for word in cut(chunk):
                found = lexemes.intersection(word.lexemes)
                for lexeme in found:
                    bits[lexeme] |= 1 << len(places)
                if found or word.width:
                    places.append(_Place(number, chunk, word))
        # A place that nothing matches keeps phrases within one text.
        places += places[-1:]
    return places, bits


def _find(phrase: Sequence[str], bits: dict[str, int]) -> list[tuple[int, int]]:
    starts = -1
    for offset, lexeme in enumerate(phrase):
        starts &= bits[lexeme] >> offset
    spans = []
    while starts:
        end = (starts & -starts).bit_length() - 1 + len(phrase)
        spans.append((end - len(phrase), end))
        starts = starts >> end << end
    return spans


def _written(places: Sequence[_Place]) -> Iterable[str]:
    """Neighbours with no space between them, as in `max_retries`, are one highlight."""
    for _, group in groupby(places, key=lambda place: place.chunk_number):
        run = list(group)
        yield run[0].chunk[run[0].word.start : run[-1].word.end]
