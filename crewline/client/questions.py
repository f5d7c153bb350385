"""Questions and answers, from the words that people and models type."""

import json
import re
from collections.abc import Sequence
from typing import Any

from crewline.client import choices
from crewline.client.types import AnswerInput, Ask, Option, Question, QuestionInput
from crewline.core.errors import invalid


def question(
    text: str, options: Sequence[str] = (), recommended: str | None = None, multiple: bool = False
) -> QuestionInput:
    """`recommended` is one of the options. With `multiple`, several may be chosen."""
    if isinstance(options, str):
        raise invalid('Give options as a list, such as ["yes", "no"].')
    if len(options) == 1 and (written := written_list(options[0])) is not None:
        options = [str(one) for one in written]
    offered: list[Option] = [
        {"key": f"o{number}", "label": label, "description": None}
        for number, label in enumerate(options, 1)
    ]
    key = choices.option_key(offered, recommended) if recommended else None
    if recommended and not key:
        raise invalid(f"recommended must be one of the options: {', '.join(options) or 'none'}.")
    return {
        "text": text,
        "options": [{"key": one["key"], "label": one["label"]} for one in offered],
        "recommended": key,
        "allowMultiple": multiple,
    }


def answers(ask: Ask, replies: Sequence[str], note: str | None) -> list[AnswerInput]:
    """A reply for each question: an option, several with commas, or else free text."""
    questions = ask["questions"]
    # For an ask that has ended, the server's refusal says more.
    if ask["state"] == "PENDING" and len(replies) != len(questions):
        raise invalid(f"Give one answer for each question, in order: {len(questions)} in all.")
    given: list[AnswerInput] = []
    for one, reply in zip(questions, replies, strict=False):
        keys = choices.chosen_keys(one["options"], reply)
        given.append(
            {"questionKey": one["key"], "optionKeys": keys, "text": None if keys else reply}
        )
    if note and given:
        given[-1]["text"] = "\n\n".join(filter(None, [given[-1]["text"], note]))
    return given


def refuse_typos(ask: Ask, replies: Sequence[str], free_text_switch: str) -> None:
    """Refuses what looks like a mistyped option, and names the switch that sends it anyway."""
    if ask["state"] != "PENDING" or len(replies) != len(ask["questions"]):
        return
    for one, reply in zip(ask["questions"], replies, strict=True):
        options = one["options"]
        if not choices.chosen_keys(options, reply) and choices.is_near_miss(options, reply):
            offered = ", ".join(repr(option["label"]) for option in options)
            raise invalid(
                f"{reply.strip()!r} is none of the options: {offered}. Nothing was answered."
                f" Give one of them, or send it as free text with {free_text_switch}."
            )


def chosen_labels(question: Question) -> list[str]:
    labels = {option["key"]: option["label"] for option in question["options"]}
    return [labels[key] for key in question["answer"]["optionKeys"]] if question["answer"] else []


def written_list(text: str) -> list[Any] | None:
    """The list in a string such as '["a", "b"]', as models often give one. `[WIP]` is none."""
    if not re.fullmatch(r"""\[\s*(["'{\d].*)?\]""", text.strip(), re.DOTALL):
        return None
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError):
        if re.match(r"\s*\[\s*\d", text):  # such as [1st try]
            return None
        raise invalid(f"This looks like a list, but is not valid JSON: {text[:80]}") from None
