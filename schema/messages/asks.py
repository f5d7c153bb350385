"""Structured questions, and their answers."""

from collections.abc import Awaitable
from datetime import datetime

from strawberry import ID

from crewline.core import questions
from crewline.core.errors import invalid
from crewline.core.kinds import AskState, CancelReason, MirrorState
from crewline.core.markdown import render_html_soon
from crewline.core.names import (
    at_most,
    clean_name,
    clean_note,
    clean_ref,
    fold,
    handle_keys,
    message_text,
)
from crewline.core.settings import Settings
from crewline.schema.accounts.accounts import Account
from crewline.schema.channels import Channel, MessageType
from crewline.schema.context import Info
from crewline.schema.declare import Loaded, field, id_field, input_type, long_text, output, resolved
from crewline.store import rows
from crewline.store.channels import channels
from crewline.store.messages import ask_replies, asks, messages
from crewline.store.messages.posting import AskDraft

_MOST_ADDRESSEES = 200


@output()
class Option:
    """One choice."""

    key: str = field("What an answer names it by.")
    label: str = field("A few words.")
    description: str | None = long_text("What choosing it means.")


@output()
class Answer:
    """The answer to one question."""

    option_keys: list[str] = field("The options chosen.")
    text: str | None = long_text("Free text.")


@output()
class Question:
    """One question. It always takes free text too."""

    key: str = field("What an answer names it by.")
    text: str = long_text("The question.")
    options: list[Option] = field("The choices, if any.")
    allow_multiple: bool = field("Whether several may be chosen.")
    recommended: str | None = field("The key of the option that the author would take.")
    answer: Answer | None = field("Set once the ask is ANSWERED.")

    @resolved(str, shared=True, cost=10, characters=lambda question: len(question.text))
    @staticmethod
    def html(root: questions.Question) -> str | Awaitable[str]:
        """Its text as rendered Markdown, safe to put into a page."""
        return render_html_soon(root.text)


@output(rows.Ask)
class Ask:
    """Questions in a message. The first answer wins."""

    id: ID = id_field()
    message_id: ID = field("The message that holds it.")
    channel_id: ID = field("That message's channel.")
    author: Account = field("Who asks, and so may never answer.")
    to: list[Account] = field("Who may answer. Empty means any user in the channel.")
    state: AskState = field("Whether and how it has ended.")
    questions: list[Question] = field("None remain once its message is deleted.")
    ref: str | None = field("The issue or pull request that it is about.")
    created_at: datetime = field("When it was asked.")
    expires_at: datetime | None = field("When it ends unanswered.")
    answered_by: Account | None = field("Who answered.")
    answered_at: datetime | None = field("When it was answered.")
    cancel_reason: CancelReason | None = field("Why it is CANCELLED, if that was recorded.")
    cancelled_by: Account | None = field("Whose action cancelled it.")
    mirror_state: MirrorState = field("NONE unless its ref's repository mirrors asks.")
    mirror_url: str | None = field("Its comment on the forge.")

    @resolved(MessageType, shared=True)
    @staticmethod
    def message(root: rows.Ask, info: Info) -> Loaded[rows.Message]:
        """The message that holds it."""
        return info.context.load_required(messages.lookup.visible, root.message_id)

    @resolved(Channel, shared=True)
    @staticmethod
    def channel(root: rows.Ask, info: Info) -> Loaded[rows.Channel]:
        """Where it was asked."""
        return info.context.load_required(channels.lookup.visible, root.channel_id)

    @resolved(list[MessageType], shared=True, size=2)
    @staticmethod
    def replies(root: rows.Ask, info: Info) -> Loaded[list[rows.Message]]:
        """Replies to its message and to those, also its author's. The latest 100, oldest first."""
        return info.context.load_required(ask_replies.of_messages, root.message_id)

    @resolved(bool)
    @staticmethod
    def may_answer(root: rows.Ask, info: Info) -> Loaded[bool]:
        """Whether it is pending, and the caller may answer it."""
        return info.context.load(asks.answerable, root.id)


@input_type
class OptionInput:
    """One choice."""

    key: str | None = field("By default o1, o2, ...", default=None)
    label: str = field("One line of up to 200 characters.")
    description: str | None = field("Up to 1,000 characters.", default=None)


@input_type
class QuestionInput:
    """One question."""

    key: str | None = field("By default q1, q2, ...", default=None)
    text: str = field("The question.")
    options: list[OptionInput] = field("Up to 20 choices.", default_factory=list)
    allow_multiple: bool = field("Whether several may be chosen.", default=False)
    recommended: str | None = field("An option's key.", default=None)

    def cleaned(self, key: str, settings: Settings) -> questions.Question:
        at_most(self.options, "options", settings.max_options)
        keys = _keys([option.key for option in self.options], "o", "options")
        options = [
            questions.Option(
                option_key,
                clean_name(option.label, "label", 200),
                clean_note(option.description, "description", 1000),
            )
            for option_key, option in zip(keys, self.options, strict=True)
        ]
        recommended = next((one for one in keys if fold(one) == fold(self.recommended or "")), None)
        if self.recommended and recommended is None:
            raise invalid(f"recommended must be an option's key: {', '.join(keys) or 'none here'}.")
        text = message_text(self.text, "A question's text", settings.max_message_characters)
        return questions.Question(key, text, options, self.allow_multiple, recommended)


@input_type
class AskInput:
    """Questions to put into a message."""

    questions: list[QuestionInput] = field("1 to 10 questions.")
    to: list[str] = field("Handles of participants. Empty means any user.", default_factory=list)
    ref: str | None = field("Such as owner/repo#12 or ENG-42.", default=None)
    expires_at: datetime | None = field("When to end it unanswered.", default=None)

    def cleaned(self, settings: Settings) -> AskDraft:
        if not self.questions:
            raise invalid("questions must hold at least one question.")
        at_most(self.questions, "questions", settings.max_questions)
        at_most(self.to, "to", _MOST_ADDRESSEES)
        keys = _keys([question.key for question in self.questions], "q", "questions")
        return AskDraft(
            [one.cleaned(key, settings) for key, one in zip(keys, self.questions, strict=True)],
            handle_keys(self.to),
            clean_ref(self.ref, "ref"),
            self.expires_at,
        )


@input_type
class AnswerInput:
    """The answer to one question: options, text or both."""

    question_key: str = field("Which question.")
    option_keys: list[str] = field("The options chosen.", default_factory=list)
    text: str | None = field("Free text.", default=None)


def _keys(given: list[str | None], prefix: str, among: str) -> list[str]:
    keys = [
        f"{prefix}{number}" if key is None else clean_name(key, "key")
        for number, key in enumerate(given, 1)
    ]
    if len({fold(key) for key in keys}) < len(keys):
        raise invalid(f"{among} must each have their own key, not {', '.join(keys)}.")
    return keys
