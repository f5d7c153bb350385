"""Cuts text into words, the same way for indexing, querying and highlighting.

PostgreSQL's own parser is not used, since its results depend on the locale.

Text is first split at whitespace into chunks, and a chunk's words never depend on its neighbours.
So whatever is copied out of a message is cut as it was there, and common chunks can be cached.
"""

import hashlib
import unicodedata
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import regex
import Stemmer  # type: ignore[import-not-found]

from crewline.core.text_kinds import strip_terminal_codes

QUOTES = '"“”„‟«»＂'
# Scripts that put no space around a word. Korean does, but joins particles to it.
UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]"
    r"&&[\p{L}\p{Nl}]]"
)
SPACED = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"

_MARK = r"[\p{M}\u00ad\u200c\u200d\u2060\uff9e\uff9f]"
_WORD = regex.compile(
    rf"""
      (?P<spaced> {SPACED} [{SPACED}{_MARK}]* ) (?: \+\+ | \#(?![\p{{L}}\p{{N}}]) )?
    | {UNSPACED} [{_MARK}\u1160-\u11ff]*
    | (?P<emoji> \p{{Extended_Pictographic}} | \p{{Regional_Indicator}}{{2}} )
      [\ufe0f\p{{Emoji_Modifier}}]*
    | (?P<pause> (?=\p{{P}}) (?<={UNSPACED}) [\p{{P}}--[{QUOTES}]]++ (?={UNSPACED}) )
    """,
    regex.VERBOSE | regex.VERSION1,
)
# The last condition keeps the plural of an acronym, such as URLs, in one piece.
_HUMP = regex.compile(
    r"(?<=\p{Ll}\p{M}*)(?=\p{Lu})|(?<=[\p{Lu}\d]\p{M}*)(?=\p{Lu}\p{M}*\p{Ll})(?!.s(?!\p{Ll}))",
    regex.VERSION1,
)
_NUMBERED = regex.compile(r"(\p{L}{2,})\d+")
# Accents, and the optional vowels of Hebrew and Arabic. Marks that spell, as in Hindi, stay.
_IGNORED = regex.compile(
    r"[[\p{M}&&[\p{Inherited}\p{Hebrew}\p{Arabic}]--[\u3099\u309a]]\p{Cf}\u0640]", regex.VERSION1
)
_PILE_OF_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)
_NO_QUOTES = str.maketrans("", "", QUOTES)
_DASHES = regex.compile(r"(?<!-)--?(?![->])")
# Digits alone, or letters alone, count only from the length at which git shortens a hash.
_HASH = regex.compile(r"[0-9a-f]{7,}|(?=.*[0-9])(?=.*[a-f])[0-9a-f]{4,}")
# The 1 of v1.2, the 3 of python3.12, the 12 of 3.12rc1, and the word in a written-out \e[1mword.
_NUMBER_OR_WORD_WITHIN = regex.compile(
    r"\p{L}++(\d++)(?=\.\d)|(?<=\d\.)(\d++)\p{L}|(?<=[\[;])\d{1,3}m(\p{L}[\p{L}\p{N}]*+)"
)

_LONGEST_LEXEME = 64
_LONGEST_SPLIT_WORD = 256
_LONGEST_CACHED_CHUNK = 48
# More humps than this are a key or base64, whose pieces nobody looks for.
_MOST_HUMPS = 12
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = Lock()


class Word(NamedTuple):
    lexemes: tuple[str, ...]
    """What finds it, escaped for PostgreSQL. A query asks for the first."""
    width: int
    """The positions that it takes: none for a chunk of bare punctuation, which phrases skip."""
    start: int
    end: int


def cut(chunk: str) -> tuple[Word, ...]:
    """The words of a piece of text that holds no whitespace."""
    return _cut_cached(chunk) if len(chunk) <= _LONGEST_CACHED_CHUNK else _cut(chunk)


def chunks(text: str) -> list[str]:
    return strip_terminal_codes(text).split()


def is_hash(lexeme: str) -> bool:
    """Whether it may be the start of a hash, by which a query then finds the whole."""
    return _HASH.fullmatch(lexeme) is not None


def _as_option(word: str, dashes: str) -> str:
    """The further lexeme of a word that is written like an option. `-rf` and `-fr` share one."""
    letters = word.lower()
    if dashes == "-" and len(letters) <= 4 and letters.isascii() and letters.isalpha():
        return "-" + "".join(sorted(letters))
    return dashes + _lexeme(word)


def _cut(chunk: str) -> tuple[Word, ...]:
    if chunk.isascii() and chunk.isalpha() and chunk.islower():  # most words; spares the patterns
        return (Word((_lexeme(chunk),), 1, 0, len(chunk)),)
    words = [Word(_lexemes(found), 1, *found.span()) for found in _WORD.finditer(chunk)]
    if not words:
        return (Word((_escape(chunk.translate(_NO_QUOTES) or '"'),), 0, 0, len(chunk)),)
    first = words[0]
    if first.start and (dashes := _DASHES.search(chunk, 0, first.start)):
        option = _as_option(chunk[first.start : first.end], dashes[0])
        words[0] = first._replace(lexemes=(*first.lexemes, option))
    return tuple(words)


_cut_cached = lru_cache(maxsize=40_000)(_cut)


def _lexemes(found: regex.Match[str]) -> tuple[str, ...]:
    kind = found.lastgroup
    if kind == "emoji":
        return (found["emoji"],)
    if kind == "pause":
        # It takes a position, so that the characters on its two sides do not read as one word.
        return ("、",)
    written = found[0]
    if (
        len(written) > _LONGEST_SPLIT_WORD
        or kind is None
        or (written.isalpha() and written[1:].islower())
    ):
        return (_lexeme(written),)
    word = found["spaced"]
    # C++ and C# are names of their own, but a longer word before a # is only that word.
    whole = word if written.endswith("#") and len(word) > 1 else written
    forms = [whole, word, *_parts(word)]
    if within := _NUMBER_OR_WORD_WITHIN.match(found.string, found.start()):
        part = within[1] or within[2] or within[3]
        # A query asks for the first form, so v1.2 finds 1.2 too.
        forms.insert(0 if word.lower() == f"v{part}" else len(forms), part)
    return tuple(dict.fromkeys(map(_lexeme, forms)))


def _parts(word: str) -> list[str]:
    """Each hump of camelCase, runs of two and three of them, and `python` for `python3`."""
    humps = _HUMP.split(word)
    if len(humps) > _MOST_HUMPS:
        return []
    runs = ["".join(humps[i : i + n]) for n in (2, 3) for i in range(len(humps) - n + 1)]
    names = [found[1] for hump in humps if (found := _NUMBERED.fullmatch(hump))]
    return humps + runs + names


def _lexeme(word: str) -> str:
    folded = fold(word)
    if not folded.isalpha() and is_hash(folded):
        return folded[:_LONGEST_LEXEME]
    with _stemmer_lock:
        return _escape(_stemmer.stemWord(folded))


def fold(word: str) -> str:
    """Without case or accents."""
    if word.isascii():
        return word.lower()
    # Normalising takes quadratic time on a pile of accents.
    lower = _PILE_OF_MARKS.sub(r"\1", word)
    lower = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", lower).casefold())
    plain = _IGNORED.sub("", lower).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", plain) or word


def _escape(lexeme: str) -> str:
    if len(lexeme) > _LONGEST_LEXEME or not lexeme.isprintable():
        return hashlib.blake2s(lexeme.encode(errors="surrogatepass"), digest_size=12).hexdigest()
    return lexeme.replace("\\", "\\\\").replace("'", "''")
