"""Accounts and their challenges."""

from crewline.client.requests import Json
from crewline.client.types import Account, Challenge, Viewer
from crewline.presentation import compact, mentions


def account(found: Account) -> Json:
    return {"handle": found["handle"], "kind": found["kind"].lower()}


def author(found: Account) -> Json:
    return {"from": found["handle"], "kind": found["kind"].lower()}


def identity(viewer: Viewer) -> Json:
    owner = viewer["account"]["owner"]
    standing = {"owner": owner and owner["handle"], "paused": not viewer["approved"]}
    return account(viewer["account"]) | compact(standing)


def retired(handle: str) -> Json:
    return {"handle": handle, "retired": True}


def challenge(made: Challenge) -> Json:
    return {"challenge": made["id"], "question": made["question"]}


def unknown(handles: list[str]) -> Json:
    """A note for a read that found nothing, on the handles that name nobody."""
    return {"note": f"You see no account named {mentions(handles)}."} if handles else {}
