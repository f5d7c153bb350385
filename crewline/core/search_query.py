"""Turns what was typed into a tsquery literal, and finds the words that it matched."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import NamedTuple

from crewline.core.errors import invalid
from crewline.core.search_index import PAIRS_LEFT_OUT, pair_lexemes
from crewline.core.text_kinds import strip_terminal_codes
from crewline.core.words import QUOTES, Word, chunks, cut, fold, is_hash

# Past these a query matches nothing: cutting it short would match messages that lack the rest.
_LONGEST_QUERY = 4_000
# PostgreSQL walks a word's index entries once for each time that the query names it.
_MOST_USES_OF_A_WORD = 128
_LONGEST_TEXT_READ_WHOLE = 20_000
_MOST_LINES_A_WORD = 300
# `--force` and `->` exclude nothing. A quote that is never closed is ordinary punctuation.
_TERM = re.compile(rf"(?P<minus>(?<!\S)-(?![->\s]))?(?:[{QUOTES}][^{QUOTES}]*[{QUOTES}]|\S+)")


class _Term(NamedTuple):
    """Words in a row: a quoted phrase, or the parts of `apt-get` or `/etc/hosts`."""

    lexemes: tuple[str, ...]
    excluded: bool = False
    option: str = ""
    """The first word's lexeme as a command's option, if it was typed with dashes."""

    @property
    def as_option(self) -> tuple[str, ...]:
        return (self.option, *self.lexemes[1:])

    def tsquery(self) -> str:
        found = _in_a_row(self.lexemes)
        if len(self.lexemes) > 1:
            pairs, words = pair_lexemes(self.lexemes), [PAIRS_LEFT_OUT, *self.lexemes]
            found = f"({found} | {_all(pairs)} | {_all(words)})"
        if not self.excluded:
            return found
        # `ls -la` must not rule out the very messages that say `ls -la`.
        return f"(!{found} | {self.option_tsquery()})" if self.option else f"!{found}"

    def option_tsquery(self) -> str:
        if len(self.lexemes) == 1:
            return _in_a_row(self.as_option)
        # Where positions run out, the pairs know nothing of dashes.
        return f"({_in_a_row(self.as_option)} | {_all([self.option, *pair_lexemes(self.lexemes)])})"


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

    @property
    def options_tsquery(self) -> str | None:
        """What the matches meet that come first, for saying `-rf` or `--force` as typed."""
        options = [term for terms in self.alternatives for term in terms if term.option]
        return _join("|", [term.option_tsquery() for term in options]) if options else None

    def highlights(self, texts: Sequence[str]) -> list[str]:
        """The words of a message that matched, as they stand in it, in order, without repeats."""
        wanted = [[t.lexemes for t in terms if not t.excluded] for terms in self.alternatives]
        options = [t.as_option for terms in self.alternatives for t in terms if t.option]
        lexemes = {lexeme for phrase in chain(options, *wanted) for lexeme in phrase}
        places, numbers = _locate([_likely_lines(text, lexemes) for text in texts], lexemes)
        spans: set[tuple[int, int]] = set()
        for phrases in wanted:
            matches = [_find(phrase, numbers) for phrase in phrases]
            if all(matches):
                spans.update(*matches, *(_find(option, numbers) for option in options))
        return list(
            dict.fromkeys(
                written for start, end in sorted(spans) for written in _written(places[start:end])
            )
        )


def parse_query(text: str) -> SearchQuery:
    """All words must match; `"a phrase"`, `-word` and `or`, which binds loosest, also work."""
    if not text.strip():
        raise invalid("`query` is blank. Give at least one word to search for.")
    text = " ".join(chunks(text))
    if not text or len(text) > _LONGEST_QUERY:
        return SearchQuery([])
    typed = [
        (found[0].lower() == "or", _term(words, excluded=bool(found["minus"])))
        for found in _TERM.finditer(text)
        if (words := [word for word in _words(found[0]) if word.width])
    ]
    if not typed:
        # Punctuation, such as `&&` or `:)`, counts only when there is nothing else to look for.
        signs = [chunk for chunk in text.split() if chunk.strip(QUOTES)] or text.split()
        typed = [(False, _Term(cut(sign)[0].lexemes)) for sign in signs]
    alternatives = _split_at_or(typed)
    uses = Counter(lexeme for terms in alternatives for term in terms for lexeme in term.lexemes)
    return SearchQuery(alternatives if max(uses.values()) <= _MOST_USES_OF_A_WORD else [])


def _term(words: list[Word], excluded: bool) -> _Term:
    option = words[0].lexemes[-1]
    lexemes = tuple(word.lexemes[0] for word in words)
    return _Term(lexemes, excluded, option if option.startswith("-") else "")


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
    return [f"'{lexeme}':*" if is_hash(lexeme) else f"'{lexeme}'" for lexeme in lexemes]


def _all(lexemes: Iterable[str]) -> str:
    return _join("&", _quoted(dict.fromkeys(lexemes)))


def _in_a_row(lexemes: Sequence[str]) -> str:
    return _join("<->", _quoted(lexemes))


def _join(operator: str, operands: Sequence[str]) -> str:
    """As a balanced tree, since PostgreSQL recurses over a query and its stack is limited."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return f"({_join(operator, operands[:half])} {operator} {_join(operator, operands[half:])})"


def _likely_lines(text: str, lexemes: set[str]) -> str:
    """Of a long file, the first lines that may hold each word, as cutting it all is slow."""
    if len(text) <= _LONGEST_TEXT_READ_WHOLE:
        return text
    lines = list(dict.fromkeys(strip_terminal_codes(text).split("\n")))
    folded = list(map(fold, lines))
    kept: set[int] = set()
    for lexeme in lexemes:
        # A stem may differ from its word in the last letter.
        start = lexeme[: max(2, len(lexeme) - 1)]
        holders = (number for number, line in enumerate(folded) if start in line)
        kept.update(islice(holders, _MOST_LINES_A_WORD))
    return "\n".join(lines[number] for number in sorted(kept))


def _locate(texts: Sequence[str], lexemes: set[str]) -> tuple[list[_Place], dict[str, set[int]]]:
    """The texts' words, and for each lexeme the numbers of the places that have it.

    Of several words in a row that match nothing, one is enough to keep a phrase's words apart.
    """
    places: list[_Place] = []
    numbers: dict[str, set[int]] = defaultdict(set)
    hashes = tuple(filter(is_hash, lexemes))
    is_between_matches = True
    for text in texts:
        for number, chunk in enumerate(chunks(text)):
            for word in cut(chunk):
                if is_between_matches and not hashes and lexemes.isdisjoint(word.lexemes):
                    continue
                found = lexemes.intersection(word.lexemes)
                for own in word.lexemes if hashes else ():
                    if own.startswith(hashes):
                        found.update(filter(own.startswith, hashes))
                for lexeme in found:
                    numbers[lexeme].add(len(places))
                if found or word.width:
                    places.append(_Place(number, chunk, word))
                    is_between_matches = not found
        # A place that nothing matches keeps phrases within one text.
        places += places[-1:]
    return places, numbers


def _find(phrase: Sequence[str], numbers: dict[str, set[int]]) -> list[tuple[int, int]]:
    spans, end = [], 0
    for start in sorted(numbers[phrase[0]]):
        if start >= end and all(at in numbers[lexeme] for at, lexeme in enumerate(phrase, start)):
            end = start + len(phrase)
            spans.append((start, end))
    return spans


def _written(places: Sequence[_Place]) -> Iterable[str]:
    """Neighbours with no space between them, as in `max_retries`, are one highlight."""
    for _, group in groupby(places, key=lambda place: place.chunk_number):
        run = list(group)
        yield run[0].chunk[run[0].word.start : run[-1].word.end]
