"""Splits chat Markdown into blocks. Rendering and the inbox read the same ones.

CommonMark takes much of what programmers paste for markup, and drops it. Here a line is markup only
in its usual form, and is otherwise text. Each level of nesting reads a line only a few times.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from crewline.core.code_colours import is_language
from crewline.core.markdown_inline import CODE_SPAN
from crewline.core.markdown_pastes import Pastes
from crewline.core.text_kinds import strip_terminal_codes


@dataclass(slots=True)
class Prose:
    text: str
    heading_level: int = 0


@dataclass(slots=True)
class Code:
    lines: list[str]
    language: str = ""


@dataclass(slots=True)
class Quotation:
    blocks: list["Block"]


@dataclass(slots=True)
class ItemList:
    items: list[list["Block"]]
    numbers: list[int]  # as typed; none for bullets


@dataclass(slots=True)
class Table:
    rows: list[list[str]]  # the header first
    alignments: list[str]


class Rule:
    pass


Block: TypeAlias = Prose | Code | Quotation | ItemList | Table | Rule

_DEEPEST_NESTING = 6
# A fence may open at the end of a sentence that announces it.
_FENCE = re.compile(r"([^`]*:[ \t]*+(?=```+\w*$))?([ \t]*+)(`{3,}+(?=[^`]*$)|~~~(?=\w*\s*$))(.*)")
_FENCE_AFTER_CODE = re.compile(r"(?=.*\w)[^`]*[^`\s](`{3,})")
# Not `>= 3.11`, `>/dev/null` or `>> log`.
_QUOTED = re.compile(r" {0,3}>(?: |$|(?=[^\W\d_]|[@*`\"“\[]|>+ [^\W\d_]\S* ))")
# Not the stars of a crontab, a C comment or a CSS rule, and not `007.` or a year.
_ITEM = re.compile(r"([ \t]*+)(?:[-*]|(0|[1-9][0-9]{0,2})\.) {1,3}+(?![-*][ /]|[-*]$|\{ )(?=\S)")
_HEADING = re.compile(r"(#{1,6}) (?!\S+\.\.\.\w)(\S.*)(?<!\s#)(?<!##)$")
_COMMENT = re.compile(r"[a-z/!$#=-]|TODO|FIXME|.*(?:[.;]$|=)")
_PROSE_OR_MARKUP = re.compile(r"\s*$|[A-Z][a-z']*,? [a-z]|[^\x00-\x7f]|[-*>|`]|##|\d+\. ")
_YAML_KEY = re.compile(r"[a-z][\w-]*:")
_TABLE_RULE = re.compile(r"\s*+\|?\s*+:?-++:?\s*+(?:\|\s*+:?-++:?\s*+)*+\|?\s*$")
_CELL_BORDER = re.compile(rf"{CODE_SPAN}|\\\||(?P<border>\|)", re.VERBOSE)
_ALIGNMENTS = {"--": "", ":-": "left", "-:": "right", "::": "center"}


def parse_blocks(text: str) -> list[Block]:
    text = strip_terminal_codes(text).replace("\r\n", "\n").replace("\r", "\n")
    return _parse(text.replace("\0", "\ufffd").removesuffix("\n").split("\n"), 0)


def _parse(lines: list[str], depth: int) -> list[Block]:
    if depth > _DEEPEST_NESTING:
        return [Prose("\n".join(lines))]
    if len(lines) == 1 and lines[0][:1].isalpha() and "```" not in lines[0]:
        return [Prose(lines[0].rstrip())]
    return _Parser(lines, depth).parse()


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _opens_fence(line: str) -> bool:
    return "```" in line and _FENCE.match(line) is not None


def _dedented(lines: list[str], most: int) -> list[str]:
    """All by the same amount, so that code keeps its shape."""
    width = min([most, *(_indentation(line) for line in lines if line.strip())]) if lines else 0
    return [line[width:] for line in lines]


class _Parser:
    """Each method that tries a kind of block returns the line after it, or 0 if there is none."""

    def __init__(self, lines: list[str], depth: int) -> None:
        self.lines, self.depth = lines, depth
        self.blocks: list[Block] = []
        self.paragraph: list[str] = []
        self.pastes = Pastes(lines)

    def parse(self) -> list[Block]:
        at = 0
        while at < len(self.lines):
            line = self.lines[at]
            if not (first := line.lstrip()[:1]):
                self.end_paragraph()
            elif end := self.block(at, line, first):
                at = end
                continue
            else:
                self.paragraph.append(line.rstrip())
            at += 1
        self.end_paragraph()
        return self.blocks

    def block(self, at: int, line: str, first: str) -> int:
        if ("```" in line or first == "~") and (end := self.fence(at)):
            return end
        if paste := self.pastes.at(at):
            return self.add(Code(self.lines[at : paste[0]], paste[1]), paste[0])
        if not self.paragraph and line.startswith(("    ", "\t")):
            return self.indented_code(at)
        if first == ">" and (end := self.quotation(at)):
            return end
        if first == "#" and (end := self.heading(at)):
            return end
        if first in "-*_" and (end := self.rule(at)):
            return end
        if first in "-*0123456789" and (end := self.item_list(at)):
            return end
        return self.table(at) if "|" in line else 0

    def line(self, at: int) -> str:
        return self.lines[at] if at < len(self.lines) else ""

    def end_paragraph(self) -> None:
        if self.paragraph:
            self.blocks.append(Prose("\n".join(self.paragraph)))
            self.paragraph = []

    def add(self, block: Block, end: int) -> int:
        self.end_paragraph()
        self.blocks.append(block)
        return end

    def fence(self, at: int) -> int:
        if not (found := _FENCE.match(self.lines[at])):
            return 0
        sentence, indentation, marks, rest = found.groups()
        if sentence:
            self.paragraph.append(sentence.rstrip())
        words = rest.split(maxsplit=1)
        language = words[0] if words and is_language(words[0]) else ""
        # Only the name of a language is markup. Anything else is the first line of the code.
        first = [rest] if len(words) > bool(language) else []
        code = []
        end = at + 1
        while end < len(self.lines):
            line = self.lines[end]
            end += 1
            if marks in line:
                if not line.strip().strip(marks[0]) and _indentation(line) < len(indentation) + 4:
                    break
                if last := _FENCE_AFTER_CODE.fullmatch(line):
                    code.append(line[: last.start(1)])
                    break
            code.append(line)
        code = first + _dedented(code, len(indentation))
        return self.add(Code(code or [rest], language), end)

    def indented_code(self, at: int) -> int:
        """Keeps its indentation, since it is often the body of an unfenced function."""
        return self.add(Code(self.lines[at : (end := self.indented_end(at, 4))]), end)

    def indented_end(self, at: int, least: int, *, fences: bool = False) -> int:
        """The end of the lines below that are indented so far, or in a fence that opens so."""
        end, in_fence = at + 1, fences and _opens_fence(self.lines[at].lstrip("-*.0123456789 "))
        for number in range(end, len(self.lines)):
            line = self.lines[number]
            if line.strip():
                if _indentation(line) < least and line[0] != "\t" and not in_fence:
                    break
                if fences and line.count("```") == 1:
                    in_fence = not in_fence and _opens_fence(line)
                end = number + 1
        return end

    def quotation(self, at: int) -> int:
        """Ends with its last `>`: in a chat, the line below a quotation is the reply to it."""
        quoted: list[str] = []
        while found := _QUOTED.match(line := self.line(at + len(quoted))):
            quoted.append(line[found.end() :])
        if not any(map(str.strip, quoted)):
            self.paragraph += self.lines[at : at + len(quoted)]
            return at + len(quoted) if quoted else 0
        return self.add(Quotation(_parse(quoted, self.depth + 1)), at + len(quoted))

    def heading(self, at: int) -> int:
        if not (found := _HEADING.match(self.lines[at].rstrip())):
            return 0
        marks, text = found.groups()
        if marks == "#" and (
            self.paragraph or _COMMENT.match(text) or not _PROSE_OR_MARKUP.match(self.line(at + 1))
        ):
            return 0
        return self.add(Prose(text, len(marks)), at + 1)

    def rule(self, at: int) -> int:
        """Right below text, or above a key, the dashes are an underline or YAML's."""
        if self.lines[at].rstrip() not in ("---", "***", "___") or self.paragraph:
            return 0
        return self.add(Rule(), at + 1) if at and not _YAML_KEY.match(self.line(at + 1)) else 0

    def item_list(self, at: int) -> int:
        first = found = _ITEM.match(self.lines[at])
        if not first or self.continues_code(first):
            return 0
        listed = ItemList([], [])
        while found and bool(found[2]) == bool(first[2]):
            end = self.indented_end(at, len(found[1]) + 2, fences=True)
            below = _dedented(self.lines[at + 1 : end], found.end())
            listed.items.append(_parse([self.lines[at][found.end() :], *below], self.depth + 1))
            if found[2]:
                listed.numbers.append(int(found[2]))
            at = end if self.line(end).strip() else end + 1
            found = _ITEM.match(self.line(at))
            if found and self.pastes.at(at):
                break
        return self.add(listed, end)

    def continues_code(self, item: re.Match[str]) -> bool:
        """Whether the line is in a comment, or indented below what is indented or opens a block."""
        if not self.paragraph:
            return False
        above = self.paragraph[-1]
        nested = bool(item[1]) and (above[:1] in (" ", "\t") or above.endswith(("{", "[")))
        return nested or self.paragraph[0].lstrip().startswith("/*")

    def table(self, at: int) -> int:
        rule = self.line(at + 1)
        if "|" not in rule or not _TABLE_RULE.match(rule):
            return 0
        columns = [column.strip() for column in rule.strip().strip("|").split("|")]
        rows = [_cells(self.lines[at], len(columns))]
        end = at + 2
        while "|" in self.line(end):
            rows.append(_cells(self.lines[end], len(columns)))
            end += 1
        return self.add(Table(rows, [_ALIGNMENTS[c[0] + c[-1]] for c in columns]), end)


def _cells(line: str, most: int) -> list[str]:
    """A pipe in code is no border, and any cells too many stay in the last one."""
    line = line.strip().removeprefix("|")
    if not line.endswith("\\|"):
        line = line.removesuffix("|")
    if "`" not in line and "\\" not in line:
        return [cell.strip() for cell in line.split("|", most - 1)]
    borders = [found.start() for found in _CELL_BORDER.finditer(line) if found["border"]]
    edges = [-1, *borders[: most - 1], len(line)]
    # Between spaces `\|` is a table's escape. Elsewhere it may be grep's.
    return [
        line[left + 1 : right].replace(" \\| ", " | ").strip() for left, right in pairwise(edges)
    ]
