"""What a push holds. crewline/web/static/notifier.js shows it."""

import math
from dataclasses import dataclass, replace

import orjson

from crewline.core.kinds import AskState, InboxReason, MessageState
from crewline.core.web_push import MOST_PAYLOAD_BYTES
from crewline.jobs.integrations import alerts
from crewline.store.integrations.push_subscriptions import WARNING_DAYS
from crewline.store.integrations.webhook_items import WebhookItem
from crewline.store.rows import Ask

_MOST_BODY_BYTES = 2_800
# Systems cut a notification without telling the page. These are meant for the smallest of them.
_LINES_SHOWN = 4
_BYTES_A_LINE = 36
_BYTES_A_BUTTON = 16


@dataclass(slots=True)
class Buttons:
    ask: str
    question: str
    labels: list[str]
    keys: list[str]


@dataclass(slots=True)
class Notification:
    tag: str  # a later one with the same tag replaces it
    title: str
    body: str
    path: str
    item: str | None = None  # the inbox item, which an open page then does not announce
    buttons: Buttons | None = None
    silent: bool = False
    renotify: bool = False

    def payload(self) -> bytes:
        """JSON's escapes can make a text too long for a push."""
        shown = self
        while len(payload := orjson.dumps(shown)) > MOST_PAYLOAD_BYTES:
            shown = replace(shown, body=shown.body[: len(shown.body) // 2] + "…", buttons=None)
        return payload


TEST = Notification("test", "Crewline test", "Notifications reach this device.", "settings")
SIGN_IN_EXPIRY = Notification(
    "sign-in",
    "Sign in to Crewline again",
    f"This device's sign-in ends within {WARNING_DAYS} days, and its notifications with it."
    " Sign out and in again to keep them.",
    "settings",
)


def of_item(notice: WebhookItem) -> Notification:
    """What an author adds to an ask takes the place of the ask, and so of its buttons."""
    ask = notice.ask if notice.item.reason != InboxReason.ANSWER else None
    tag = f"ask-{ask.id}" if ask else f"item-{notice.item.id}"
    amends = ask is not None and notice.item.reason != InboxReason.ASK
    title, body = alerts.title_and_text(notice, _MOST_BODY_BYTES)
    return Notification(
        tag, title, body, alerts.place(notice), str(notice.item.id), renotify=amends
    )


def with_buttons(notice: WebhookItem, max_actions: int) -> Notification | None:
    """None unless one tap is a whole answer, and she sees all that she answers."""
    ask, message = notice.ask, notice.message
    if not ask or not message or notice.item.reason != InboxReason.ASK or notice.has_replies:
        return None
    if notice.replied_to and notice.replied_to.state != MessageState.PUBLISHED:
        return None
    questions = [
        one for block in message.blocks if isinstance(block, Ask) for one in block.questions
    ]
    question = questions[0]
    labels = [option.label for option in question.options]
    if len(questions) > 1 or question.allow_multiple or not 0 < len(labels) <= max_actions:
        return None
    if len(set(labels)) < len(labels) or not all(map(_fits_a_button, labels)):
        return None
    body = alerts.beside_buttons(notice)
    if body is None or _lines_needed(body) > _LINES_SHOWN:
        return None
    made = of_item(notice)
    made.body = body
    made.buttons = Buttons(str(ask.id), question.key, labels, [one.key for one in question.options])
    return made


def of_ending(ask_id: int, ask: Ask | None) -> Notification:
    """Takes the place of an ask with buttons. A browser must show something for each push."""
    made = Notification(f"ask-{ask_id}", "An ask no longer needs you", "", "", silent=True)
    if ask is None:  # she can no longer see it
        return made
    made.path = f"ask/{ask_id}"
    if ask.answered_by:
        made.title = f"Answered by {ask.answered_by.handle}"
    else:
        made.title = "Expired unanswered" if ask.state == AskState.EXPIRED else "Cancelled"
    for question in ask.questions:
        chosen = question.answer.option_keys if question.answer else []
        labels = [one.label for one in question.options if one.key in chosen]
        made.body = alerts.plain("\n".join([question.text, *labels]))
    return made


def _fits_a_button(label: str) -> bool:
    return label.isprintable() and len(label.encode()) <= _BYTES_A_BUTTON


def _lines_needed(text: str) -> int:
    lines = text.expandtabs().splitlines()
    return sum(math.ceil(len(line.encode()) / _BYTES_A_LINE) or 1 for line in lines)
