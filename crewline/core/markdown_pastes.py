"""Finds a program's output that was pasted into a message without a fence."""

import re

from crewline.core.text_kinds import DIFF_START

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? ")
_DIFF_LINE = re.compile(
    r"[-+ ]|\\ No newline|@@|diff -|index \w+[.,]|Index: |={20}|Binary files |Only in "
    r"|(?:old|new|deleted) (?:file )?mode |(?:dis)?similarity index |(?:rename|copy) (?:from|to) "
)
_BULLET = re.compile(r"- {1,3}\S|---\s*$")
_SIGNED_OR_CONTEXT = re.compile(r"(?![ \t]*+```)(?:[-+ \t]|~ )")
# Neither a number (+1), a rule (---), an arrow nor the border of a table (+--+).
_SIGN = re.compile(r"[ \t]*+(\+(?!\d++\b|[-=]{2})|-(?!--|>))")
# No list item starts so: a sign and then indentation, or a line of a Terraform plan.
_SIGNED_CODE = re.compile(
    r"""[ \t]*+[-+](?: (?:\ {4}|\t)\s*+\S | \ [\w-]++(?:\ "[^"]*+")*+\ \{$ | \ \w++\ {2,}=\ )""",
    re.VERBOSE,
)
# Terraform replaces, updates or reads something, or drops an attribute.
_PLAN = re.compile(r" *+(?:(?:-/\+|\+/-|~|<=) [\w-]++ [\"={].*[{\[]$|[-~] \S++ ++= .* -> \S)")
_PLAN_GOES_ON = re.compile(r"[ \t]++\S|(?:-/\+|\+/-) ")
# What `diff` prints without -u.
_CHANGE = re.compile(r"\d++(?:,\d++)?[acd]\d++(?:,\d++)?$")
_CHANGE_GOES_ON = re.compile(rf"[<>](?: |$)|---$|\\ No newline|{_CHANGE.pattern}")
# A line of `git branch` or of `git log --graph`.
_BRANCH_OR_GRAPH = re.compile(
    r"[*+ ] (?:\(.*\)|\S++)(?: *$| ++[0-9a-f]{7,} | -> )|[*|/\\ ]++(?:$|(?<= )[0-9a-f]{7,} )"
)
_TRACEBACK = re.compile(
    r'[\s+|]*+(?:Exception Group )?Traceback \(most recent|\s*+File ".*", line \d'
)
_EXCEPTION = re.compile(r"[\w.]++(?::|$)")
# A Java or JavaScript stack, Python's prompt, a merge conflict, and pytest's failing line.
_CODE_LINE = re.compile(r"\s++at \S.*:\d++\)?$|\s*+>>>|> {4}")
_CODE_GOES_ON = re.compile(r"[ \t]++\S|>>>|\.\.\.(?: |$)|E {3}")


class Pastes:
    """To be asked about lines in rising order, which lets it read each of them only once."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._no_bare_diff_before = 0
        self._no_branches_before = 0

    def at(self, start: int) -> tuple[int, str] | None:
        """The end and the language of the output that starts at this line, if any does."""
        line = self._lines[start]
        if line.startswith(("diff ", "--- ", "@@", "Index: ")) and DIFF_START.match(
            "\n".join(self._lines[start : start + 2])
        ):
            return self._diff_end(start), "diff"
        if _TRACEBACK.match(line):
            end = self._run_end(start + 1, _CODE_GOES_ON)
            return end + bool(end < len(self._lines) and _EXCEPTION.match(self._lines[end])), "pytb"
        if _CODE_LINE.match(line):
            return self._run_end(start + 1, _CODE_GOES_ON), ""
        if _CHANGE.match(line) and (end := self._run_end(start + 1, _CHANGE_GOES_ON)) > start + 1:
            return end, "diff"
        if _PLAN.match(line):
            return self._run_end(start + 1, _PLAN_GOES_ON), ""
        if start >= self._no_branches_before and _BRANCH_OR_GRAPH.match(line):
            end = self._run_end(start, _BRANCH_OR_GRAPH)
            if _lists_branches(self._lines[start:end]):
                return end, ""
            self._no_branches_before = end
        if start >= self._no_bare_diff_before and _SIGNED_OR_CONTEXT.match(line):
            end = self._run_end(start, _SIGNED_OR_CONTEXT)
            if _is_bare_diff(self._lines[start:end]):
                return end, "diff"
            self._no_bare_diff_before = end
        return None

    def _run_end(self, start: int, pattern: re.Pattern[str]) -> int:
        lines = self._lines
        while start < len(lines) and pattern.match(lines[start]):
            start += 1
        return start

    def _diff_end(self, start: int) -> int:
        """Editors trim an empty line of context, so a blank line alone does not end a diff."""
        end, old_lines_due = start + 1, 0
        for number in range(start, len(self._lines)):
            line = self._lines[number]
            if line:
                list_follows = number > end and old_lines_due <= 0 and _BULLET.match(line)
                if list_follows or not _DIFF_LINE.match(line):
                    break
                end = number + 1
            if hunk := _HUNK.match(line):
                old_lines_due = int(hunk[1] or 1)
            elif not line.startswith(("+", "\\")):
                old_lines_due -= 1
        return end


def _is_bare_diff(lines: list[str]) -> bool:
    """Changed lines with no header: both signs, or a first signed line that is plainly code."""
    signs = [found for line in lines if (found := _SIGN.match(line))]
    if not signs:
        return False
    # Signs further in belong to a nested list, or to a diff within a list item.
    column = min(found.end() for found in signs)
    outer = [found for found in signs if found.end() == column]
    return len({found[1] for found in outer}) == 2 or bool(_SIGNED_CODE.match(outer[0].string))


def _lists_branches(lines: list[str]) -> bool:
    """A star marks the current branch among others, or the commits along a graph's lines."""
    marks = [line[0] for line in lines]
    return "*" in marks and ("|" in marks or (marks.count("*") == 1 and " " in marks))
