"""The compact forms of messages, asks and inbox items, with the selections that they need.

Agents pay for every token, so whatever is empty or usual is left out. Text that an account wrote
is always a value, beside that account's handle and kind.
"""

from crewline.client.api import Json
from crewline.client.channels import PLACE, label

DEFAULT_TOPIC = "general"
OPENING_CHARACTERS = 400
WHY_CANCELLED = {
    "WITHDRAWN": "It was withdrawn",
    "AUTHOR_LEFT": "Its author was retired, or left the channel",
    "NO_ANSWERER": "Nobody who may answer it is left in the channel",
    "MESSAGE_DELETED": "Its message was deleted",
}

ASK = """
id state to { handle } ref expiresAt answeredBy { handle kind } cancelReason cancelledBy { handle }
questions {
  key text allowMultiple recommended options { key label description } answer { optionKeys text }
}"""
MESSAGE = f"""
id text state createdAt editedAt author {{ handle kind }} topic {{ name }} replyTo {{ id }}
channel {{ {PLACE} }}
blocks {{
  __typename ... on Ask {{ {ASK} }}
  ... on FileBlock {{ name length document opening: content(limit: {OPENING_CHARACTERS}) }}
}}
"""
ASK_IN_PLACE = f"{ASK} author {{ handle kind }} messageId channel {{ {PLACE} }}"
ASK_IN_CONTEXT = f"{ASK_IN_PLACE} message {{ {MESSAGE} }}"
ITEM = f"id reason notice from {{ handle kind }} message {{ {MESSAGE} }} ask {{ {ASK} }}"


def compact(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def message(found: Json) -> Json:
    files, asks = blocks_of(found, "FileBlock"), blocks_of(found, "Ask")
    # A document stands in for text that was too long, so it opens where that would be.
    opening = not found["text"] and next((one for one in files if one["document"]), None)
    is_cut = opening and opening["length"] > OPENING_CHARACTERS
    return compact(
        {
            "id": found["id"],
            **author(found["author"]),
            "channel": label(found["channel"]),
            "topic": found["topic"]["name"] != DEFAULT_TOPIC and found["topic"]["name"],
            "at": moment(found["createdAt"]),
            "reply_to": found["replyTo"] and found["replyTo"]["id"],
            "state": found["state"] != "PUBLISHED" and found["state"].lower(),
            "edited": bool(found["editedAt"]),
            "text": opening["opening"] + ("…" if is_cut else "") if opening else found["text"],
            "truncated": is_cut,
            "files": [
                compact({"name": one["name"], "document": one["document"]})
                | {"length": one["length"]}
                for one in files
            ],
            "asks": [ask(one) for one in asks],
            "cut": files
            and any(one["state"] == "PENDING" for one in asks)
            and f"Files not shown. Read message {found['id']} before answering.",
        }
    )


def ask(found: Json) -> Json:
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
            "why": _why_cancelled(found),
        }
    )


def ask_in_place(found: Json) -> Json:
    """For an ask that is shown without its message."""
    place = {"channel": label(found["channel"]), "message": found["messageId"]}
    return ask(found) | author(found["author"]) | place


def ask_in_context(found: Json) -> Json:
    """For whoever may answer it: with the text and the files that came with it."""
    around = message(found["message"])
    context = {"context": around.get("text")} | {
        name: around.get(name) for name in ("files", "cut")
    }
    return ask_in_place(found) | compact(context)


def item(found: Json) -> Json:
    about = found["message"] and message(found["message"])
    if about and found["ask"]:
        about.pop("asks", None)
    return compact(
        {
            "id": found["id"],
            "reason": found["reason"].lower(),
            **author(found["from"]),
            "notice": found["notice"],
            "message": about,
            "ask": found["ask"] and ask(found["ask"]),
        }
    )


def halt(found: Json) -> Json:
    return compact(found | {"kind": found["kind"].lower()})


def account(found: Json) -> Json:
    return {"handle": found["handle"], "kind": found["kind"].lower()}


def author(found: Json) -> Json:
    return {"from": found["handle"], "kind": found["kind"].lower()}


def moment(timestamp: str | None) -> str | None:
    """To the second. The server's times are in UTC."""
    return timestamp and f"{timestamp[:19]}Z"


def blocks_of(found: Json, typename: str) -> list[Json]:
    return [block for block in found["blocks"] if block["__typename"] == typename]


def _why_cancelled(found: Json) -> str | None:
    reason, by = found["cancelReason"], found["cancelledBy"]
    if not reason:
        return None
    is_their_act = by and reason in ("WITHDRAWN", "MESSAGE_DELETED")
    return WHY_CANCELLED[reason] + (f" by @{by['handle']}." if is_their_act else ".")


def _question(found: Json) -> Json:
    labels = {option["key"]: option["label"] for option in found["options"]}
    answer = found["answer"]
    chosen = answer and [labels[key] for key in answer["optionKeys"]]
    return compact(
        {
            "text": found["text"],
            "options": list(labels.values()),
            "descriptions": compact({one["label"]: one["description"] for one in found["options"]}),
            "multiple": found["allowMultiple"],
            "recommended": labels.get(found["recommended"]),
            "answer": answer and compact({"chosen": chosen, "text": answer["text"]}),
        }
    )
