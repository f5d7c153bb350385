"""What is stuck, and what happened while the caller was away."""

from crewline.client.requests import Json
from crewline.client.types import Blocker, Decision, Digest, EndedWork, Stall
from crewline.presentation import compact, moment
from crewline.presentation.accounts import author
from crewline.presentation.asks import ask


def digest(found: Digest) -> Json:
    unlisted = {
        "decisions": found["decisionCount"] - len(found["decisions"]),
        "finished": found["finishedCount"] - len(found["finished"]),
        "failed": found["failedCount"] - len(found["failed"]),
    }
    return {
        "since": moment(found["since"]),
        "decisions": list(map(_decision, found["decisions"])),
        "finished": list(map(_ended_work, found["finished"])),
        "failed": list(map(_ended_work, found["failed"])),
        **stuck(found["blockers"], found["stalls"]),
    } | compact({"not_listed": compact(unlisted)})


def stuck(blockers: list[Blocker], stalls: list[Stall]) -> Json:
    return {"blockers": list(map(_blocker, blockers)), "stalls": list(map(_stall, stalls))}


def _blocker(found: Blocker) -> Json:
    absent = found["absentAgent"]
    return compact(
        {
            "agent": found["agent"]["handle"],
            "reason": found["reason"].lower(),
            "on": [one["handle"] for one in found["on"]],
            "on_retired": absent and absent["retired"] and absent["handle"],
            "on_unknown": absent and not absent["retired"] and absent["handle"],
            "since": moment(found["since"]),
            "what": found["what"],
            "ref": found["ref"],
            "ask": found["ask"] and found["ask"]["id"],
            "in_cycle": found["inCycle"],
        }
    )


def _stall(found: Stall) -> Json:
    return {
        "agent": found["agent"]["handle"],
        "kind": found["kind"].lower(),
        "since": moment(found["since"]),
        "description": found["description"],
    }


def _decision(found: Decision) -> Json:
    at = moment(found["answeredAt"] or found["expiresAt"])
    return ask(found) | author(found["author"]) | {"message": found["messageId"], "at": at}


def _ended_work(found: EndedWork) -> Json:
    return compact(
        {
            "id": found["id"],
            "title": found["title"],
            "assignee": found["assignee"] and found["assignee"]["handle"],
            "note": found["note"],
            "at": moment(found["updatedAt"]),
        }
    )
