"""An ask, apart from its message."""

from typing import TYPE_CHECKING, assert_never

from crewline.client.questions import chosen_labels
from crewline.client.requests import Json
from crewline.client.results import Cancelled
from crewline.client.types import Ask, Question
from crewline.presentation import compact, moment
from crewline.presentation.accounts import account


def ask(found: Ask) -> Json:
    answerer = found["answeredBy"]
    return compact(
        {
            "id": found["id"],
            "state": found["state"].lower(),
            "to": [one["handle"] for one in found["to"]],
            "ref": found["ref"],
            "expires_at": found["state"] == "PENDING" and moment(found["expiresAt"]),
            "questions": [_question(one) for one in found["questions"]],
            "answered_by": answerer and account(answerer),
            "why": why_cancelled(found),
        }
    )


def why_cancelled(found: Ask) -> str | None:
    reason = found["cancelReason"]
    by = f" by @{found['cancelledBy']['handle']}" if found["cancelledBy"] else ""
    match reason:
        case "WITHDRAWN":
            return f"It was withdrawn{by}."
        case "MESSAGE_DELETED":
            return f"Its message was deleted{by}."
        case "AUTHOR_LEFT":
            return "Its author was retired, or left the channel."
        case "NO_ANSWERER":
            return "Nobody who may answer it is left in the channel."
    if TYPE_CHECKING and reason:
        assert_never(reason)  # at run time, a newer server's reason is left unsaid
    return None


def cancellation_note(result: Cancelled) -> Json:
    return {} if result.changed else {"note": "It was already cancelled."}


def _question(found: Question) -> Json:
    labels = {option["key"]: option["label"] for option in found["options"]}
    answer = found["answer"]
    return compact(
        {
            "text": found["text"],
            "options": list(labels.values()),
            "descriptions": compact({one["label"]: one["description"] for one in found["options"]}),
            "multiple": found["allowMultiple"],
            "recommended": found["recommended"] and labels.get(found["recommended"]),
            "answer": answer and compact({"chosen": chosen_labels(found), "text": answer["text"]}),
        }
    )
