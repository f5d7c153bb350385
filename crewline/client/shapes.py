"""The compact forms of messages, asks and inbox items, with the selections that they need.

Agents pay for every token, so whatever is empty or usual is left out. Text that an account wrote
is always a value, beside that account's handle and kind.
"""

from crewline.client.api import Json
from crewline.client.channels import PLACE, label

DEFAULT_TOPIC = "general"

ASK = """
id state to { handle } ref expiresAt answeredBy { handle kind }
questions {
  key text allowMultiple recommended options { key label description } answer { optionKeys text }
}"""
ASK_IN_PLACE = f"{ASK} author {{ handle kind }} messageId channel {{ {PLACE} }}"
MESSAGE = f"""
id text state createdAt editedAt author {{ handle kind }} topic {{ name }} replyTo {{ id }}
channel {{ {PLACE} }}
blocks {{ __typename ... on FileBlock {{ name length }} ... on Ask {{ {ASK} }} }}
"""
ITEM = f"id reason from {{ handle kind }} message {{ {MESSAGE} }} ask {{ {ASK} }}"


def compact(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def message(found: Json) -> Json:
    files, asks = blocks_of(found, "FileBlock"), blocks_of(found, "Ask")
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
            "text": found["text"],
            "files": [{"name": file["name"], "length": file["length"]} for file in files],
            "asks": [ask(one) for one in asks],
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
        }
    )


def ask_in_place(found: Json) -> Json:
    """For an ask that is shown without its message."""
    place = {"channel": label(found["channel"]), "message": found["messageId"]}
    return ask(found) | author(found["author"]) | place


def item(found: Json) -> Json:
    about = found["message"] and message(found["message"])
    if about and found["ask"]:
        about.pop("asks", None)
    return compact(
        {
            "id": found["id"],
            "reason": found["reason"].lower(),
            **author(found["from"]),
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


def _question(found: Json) -> Json:
    labels = {option["key"]: option["label"] for option in found["options"]}
    answer = found["answer"]
    # A deleted message keeps only the keys that were chosen.
    chosen = answer and [labels.get(key, key) for key in answer["optionKeys"]]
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
