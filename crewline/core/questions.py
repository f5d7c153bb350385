"""The questions of an ask, and what counts as an answer to them."""

from dataclasses import dataclass
from typing import Any

from crewline.core.errors import invalid
from crewline.core.names import clean_note, fold, within


@dataclass(slots=True)
class Option:
    key: str
    label: str
    description: str | None


@dataclass(slots=True)
class Answer:
    option_keys: list[str]
    text: str | None


@dataclass(slots=True)
class Question:
    key: str
    text: str
    options: list[Option]
    allow_multiple: bool
    recommended: str | None
    answer: Answer | None = None

    @staticmethod
    def of(stored: dict[str, Any]) -> "Question":
        question = Question(**stored)
        question.options = [Option(**option) for option in stored["options"]]
        question.answer = stored["answer"] and Answer(**stored["answer"])
        return question

    def texts(self) -> list[str]:
        """All that search finds in it."""
        texts = [self.text, *(option.label for option in self.options)]
        return [*texts, self.answer.text] if self.answer and self.answer.text else texts


@dataclass(slots=True)
class GivenAnswer:
    question_key: str
    option_keys: list[str]
    text: str | None


def check_answers(questions: list[Question], given: list[GivenAnswer], limit: int) -> list[Answer]:
    """One answer for each question, in their order. Their texts share one limit."""
    by_key = {fold(answer.question_key): answer for answer in given}
    if len(given) != len(questions) or any(fold(one.key) not in by_key for one in questions):
        keys = ", ".join(question.key for question in questions)
        raise invalid(f"answers must hold exactly one answer for each questionKey: {keys}.")
    answers = [_check(question, by_key[fold(question.key)], limit) for question in questions]
    within("".join(answer.text or "" for answer in answers), "The answers' text", limit)
    return answers


def _check(question: Question, given: GivenAnswer, limit: int) -> Answer:
    chosen = {fold(key) for key in given.option_keys}
    keys = [option.key for option in question.options if fold(option.key) in chosen]
    if len(keys) != len(chosen):
        offered = ", ".join(option.key for option in question.options) or "none, so give text"
        raise invalid(f"optionKeys for {question.key} must be among those offered: {offered}.")
    if len(keys) > 1 and not question.allow_multiple:
        raise invalid(f"optionKeys for {question.key} may hold only one option.")
    text = clean_note(given.text, "text", limit)
    if not keys and text is None:
        raise invalid(f"The answer to {question.key} is empty. Give optionKeys, text or both.")
    return Answer(keys, text)
