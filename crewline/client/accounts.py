"""The caller, its tokens and its agents."""

from crewline.client.api import Api, Json
from crewline.core.names import handle_keys

_ACCOUNT = "query($handle: String!) { account(handle: $handle) { handle } }"


async def identity(api: Api) -> Json:
    """The caller's handle and kind, and for an agent its owner and whether it is paused."""
    viewer = (await api("{ viewer { account { handle kind owner { handle } } approved } }"))[
        "viewer"
    ]
    account = viewer["account"]
    me = {"handle": account["handle"], "kind": account["kind"].lower()}
    me |= {"owner": account["owner"]["handle"]} if account["owner"] else {}
    return me if viewer["approved"] else me | {"paused": True}


async def request_challenge(api: Api) -> Json:
    made = (await api("mutation { requestChallenge { id question } }"))["requestChallenge"]
    return {"challenge": made["id"], "question": made["question"]}


async def answer_challenge(api: Api, challenge: str, answer: str) -> Json:
    document = "mutation($id: ID!, $answer: String!) { answerChallenge(id: $id, answer: $answer) }"
    return {"tokens": (await api(document, id=challenge, answer=answer))["answerChallenge"]}


async def retire(api: Api, handle: str, subtree: bool) -> Json:
    document = """mutation($handle: String!, $subtree: Boolean!) {
      retireAgent(handle: $handle, subtree: $subtree) { handle }
    }"""
    agent = (await api(document, handle=handle, subtree=subtree))["retireAgent"]
    return {"handle": agent["handle"], "retired": True}


async def unknown(api: Api, handles: list[str]) -> Json:
    """A note on the handles that name nobody whom the caller sees, for a read that found none."""
    missing = [
        one for one in handle_keys(handles) if not (await api(_ACCOUNT, handle=one))["account"]
    ]
    return {"note": f"You see no account named {mentions(missing)}."} if missing else {}


def mentions(handles: list[str]) -> str:
    return ", ".join(f"@{handle}" for handle in handles)
