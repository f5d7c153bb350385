"""Users' text, made ready to stand in someone else's Markdown as nothing but text."""

import re
import textwrap

from crewline.core.questions import Question
from crewline.store.rows import Ask

URL = re.compile(r"""https?://[^\s<>"`]+""", re.IGNORECASE)

_MARKUP = re.compile(r"@|`(?=``)|^[ \t]*/", re.MULTILINE)
_URL_OR_MARKUP = re.compile(f"(?P<url>{URL.pattern})|{_MARKUP.pattern}", URL.flags | _MARKUP.flags)
_WORD_JOINER = "\u2060"  # shows as nothing
_LINE_LENGTH = 88
_LONGEST_FENCED = 60_000  # GitHub takes 65,536 characters in a comment


def describe_ask(ask: Ask) -> str:
    return "\n\n".join(map(describe_question, ask.questions))


def describe_question(question: Question) -> str:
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


def wrapped(text: str) -> str:
    """For a forge, whose code blocks do not wrap. A path or an option is never split."""
    wrapper = textwrap.TextWrapper(_LINE_LENGTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.splitlines()))


def fenced(text: str, *, whole_urls: bool = False) -> str:
    """A code block that the text cannot leave, where nothing is a link, a mention or markup.

    Bots read the source and not the page, so @names and /commands are broken up as well.
    `whole_urls` is for Slack, which makes links even there: an @ in a URL is then left alone.
    """
    lines = "\n".join(text.splitlines())
    pattern = _URL_OR_MARKUP if whole_urls else _MARKUP
    inert = pattern.sub(lambda one: one[0] + ("" if one.lastgroup else _WORD_JOINER), lines)
    if len(inert) > _LONGEST_FENCED:
        inert = f"{inert[:_LONGEST_FENCED]}… [cut short]"
    return f"```\n{inert}\n```"
