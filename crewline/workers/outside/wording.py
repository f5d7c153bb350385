"""Users' text, made ready to stand in someone else's Markdown as nothing but text."""

import re
import textwrap

from crewline.core.questions import Question
from crewline.store.rows import Ask

_WORD_JOINER = "\u2060"  # shows as nothing
_LINE_LENGTH = 88  # a code block does not wrap
_LONGEST_FENCED = 60_000  # GitHub takes 65,536 characters in a comment


def describe_ask(ask: Ask) -> str:
    return "\n\n".join(map(_describe_question, ask.questions))


def _describe_question(question: Question) -> str:
    chosen = question.answer.option_keys if question.answer else []
    lines = [question.text.strip()]
    for option in question.options:
        line = f"[{'x' if option.key in chosen else ' '}] {option.label}"
        if option.key == question.recommended:
            line += " (recommended)"
        lines.append(f"{line}: {option.description}" if option.description else line)
    if question.answer and question.answer.text:
        lines.append(f"Answer: {question.answer.text}")
    return "\n".join(lines)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def fenced(text: str) -> str:
    """A code block that the text cannot leave, where nothing is a link, a mention or markup.

    Bots read the source and not the page, so @names and /commands are broken up as well.
    """
    wrapped = "\n".join(textwrap.fill(line, _LINE_LENGTH) for line in text.splitlines())
    inert = re.sub(r"@|`(?=``)|^ */", rf"\g<0>{_WORD_JOINER}", wrapped, flags=re.MULTILINE)
    return f"```\n{shortened(inert, _LONGEST_FENCED)}\n```"
