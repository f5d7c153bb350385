"""A coding agent's tool call, worded for the person who is to permit it. Nothing is left out."""

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex

from crewline.client.drafts import Draft
from crewline.client.types import Limits
from crewline.core.text_kinds import code_block

# What would not show, would reorder what does, or would pass for a space: after a no-break space,
# `#` starts no comment.
_INVISIBLE = regex.compile(
    r"(?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]"
)
_FILE_NAMES = {"sh": "command.sh", "diff": "changes.diff", "json": "input.json", "text": "note.txt"}


class Edit(NamedTuple):
    path: str
    old: str | None  # None if `new` is the whole file
    new: str


class Exhibit(NamedTuple):
    language: str  # a key of _FILE_NAMES
    content: str


class Wording(NamedTuple):
    question: str
    exhibits: list[Exhibit]


def describe(
    tool: str,
    arguments: object,
    edits: Sequence[Edit] = (),
    notes: Sequence[str] = (),
    is_shell: bool = False,
) -> Wording:
    """`tool` is its name or title. Each argument is shown, if not as the command or a diff."""
    rest = dict(arguments) if isinstance(arguments, Mapping) else {"input": arguments}
    question = "May I make this change?" if edits else "May I use this tool?"
    exhibits = [Exhibit("text", tool)]
    if isinstance(command := rest.get("command"), str):
        if is_shell:  # any other tool is named, since it may run its command anywhere
            question, exhibits = "May I run this command?", []
        exhibits.append(Exhibit("sh", command))
        del rest["command"]
    if edits:
        exhibits.append(Exhibit("diff", "".join(_diff(_against_file(one)) for one in edits)))
    shown = [text for edit in edits for text in edit]
    if rest := {name: one for name, one in rest.items() if one is not None and one not in shown}:
        exhibits.append(Exhibit("json", json.dumps(rest, indent=2, ensure_ascii=False)))
    exhibits += [Exhibit("text", note) for note in notes if note not in rest.values()]
    return Wording(question, [one for one in exhibits if one.content.strip()])


def show_in(draft: Draft, wording: Wording, limits: Limits) -> None:
    """As code blocks if they all fit in the message, and otherwise as files."""
    exhibits = [one._replace(content=visible(one.content)) for one in wording.exhibits]
    remark = "" if exhibits == wording.exhibits else "Invisible characters are shown as `⟨U+…⟩`."
    text = "\n\n".join(filter(None, [*(code_block(*one) for one in exhibits), remark]))
    if len(text) <= limits["maxMessageCharacters"]:
        draft.text = text
    else:
        draft.text = remark
        draft.files += [{"name": _FILE_NAMES[kind], "content": whole} for kind, whole in exhibits]


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def one_line(text: Any, limit: int) -> str:
    """For a label, a title or an activity."""
    line = visible(" ".join(str(text).split()))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def _against_file(edit: Edit) -> Edit:
    """Agents give only the part that they replace, and no old text if they overwrite a file."""
    try:
        file = Path(edit.path)
        present = file.read_bytes().decode(errors="replace") if file.is_file() else ""
    except (OSError, ValueError):
        return edit
    if not edit.old:
        return edit._replace(old=present)
    if present.count(edit.old) == 1:
        return Edit(edit.path, present, present.replace(edit.old, edit.new))
    return edit


def _diff(edit: Edit) -> str:
    path = edit.path.replace("\n", "⟨U+000A⟩")
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (edit.old or "", edit.new))
    lines = list(difflib.unified_diff(old, new, path, path)) or [f"--- {path}\n+++ {path}\n"]
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
