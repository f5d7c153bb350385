"""Messages, asks, inbox items and boards as text for people.

What an account wrote is always indented, so that it cannot pass for another's heading.
"""

from datetime import datetime

from crewline.client.api import Json
from crewline.client.choices import goes_by_number


def message(one: Json) -> str:
    heading = [_local_time(one["at"]), one["channel"]]
    heading += [f"> {one['topic']}"] if "topic" in one else []
    heading += [_author(one), f"[message {one['id']}]"]
    heading += [f"(reply to {one['reply_to']})"] if "reply_to" in one else []
    heading += [f"({one['state']})"] if "state" in one else ["(edited)"] if "edited" in one else []
    body = [one["text"]] if "text" in one else []
    body += _files(one.get("files", []), one["id"])
    return _section(" ".join(heading), [*body, *map(ask, one.get("asks", ()))])


def messages(found: list[Json]) -> str:
    return "\n".join(map(message, found))


def ask(one: Json) -> str:
    heading = f"Ask {one['id']}"
    heading += f" from {_author(one)} in {one['channel']}" if "from" in one else ""
    heading += f" [message {one['message']}]" if "message" in one else ""
    heading += f" about {one['ref']}" if "ref" in one else ""
    if "answered_by" in one:
        heading += f": answered by @{one['answered_by']['handle']}"
    else:
        heading += f": {one['state']}"
        heading += f" until {_local_time(one['expires_at'])}" if "expires_at" in one else ""
    body = [_section("Context:", [one["context"]])] if "context" in one else []
    body += _files(one["files"], one["message"]) if "files" in one else []
    body += map(_question, one.get("questions", ()))
    body += [one["why"]] if "why" in one else []
    body += [_section("Replies:", [messages(one["replies"])])] if "replies" in one else []
    return _section(heading, body)


def answer(question: Json) -> str:
    given = question["answer"]
    return "\n".join(filter(None, [", ".join(given.get("chosen", ())), given.get("text")]))


def item(one: Json) -> str:
    body = [message(one["message"])] if "message" in one else []
    body += [ask(one["ask"])] if "ask" in one else []
    body += [_halt(one["halt"])] if "halt" in one else []
    if "notice" in one:
        return _section(f"Item {one['id']}: notice from the server", [one["notice"]])
    reason = one["reason"].replace("_", " ")
    return _section(f"Item {one['id']}: {reason} from {_author(one)}", body)


def board(one: Json) -> str:
    heading = f"@{one['agent']}"
    heading += f", written {_local_time(one['written_at'])}" if "written_at" in one else ""
    heading += " (stale)" if "stale" in one else ""
    body = [_halt(one["halt"])] if "halt" in one else []
    body += [_task(task, task["key"] == one.get("focus")) for task in one.get("tasks", ())]
    body += [
        " ".join(ref[name] for name in ("ref", "state", "checks", "title") if name in ref)
        for ref in one.get("forge", ())
    ]
    body += [
        _section(
            f"Ask {ask['id']}, in part (all of it: crewline answer {ask['id']})", [ask["question"]]
        )
        for ask in one.get("pending_asks", ())
    ]
    return _section(heading, body)


def _files(files: list[Json], message_id: str) -> list[str]:
    lines = []
    for number, file in enumerate(files, 1):
        if "content" in file:
            lines.append(_section(f"File {file['name']}:", [file["content"].rstrip("\r\n")]))
        else:
            command = f"crewline file {message_id}" + (f" {number}" if len(files) > 1 else "")
            lines.append(
                f"[file {file['name']}, {file['length']:,} characters, not shown: {command}]"
            )
    return lines


def _task(task: Json, in_hand: bool) -> str:
    refs = [*([task["ref"]] if "ref" in task else []), *task.get("refs", ())]
    heading = f"{'*' if in_hand else '-'} {task['key']} [{task['state']}] {task['title']}"
    waits = [
        " ".join(["waits on", one.get("agent", one["on"]), one.get("what", ""), one.get("ref", "")])
        for one in task.get("waiting", ())
    ]
    notes = [task["note"]] if "note" in task else []
    return _section(" ".join([heading, *refs]), [*notes, *map(str.rstrip, waits)])


def _halt(halt: Json) -> str:
    said = [f"Halted ({halt['kind'].replace('_', ' ')})", halt.get("reason"), halt.get("ref")]
    return " ".join(filter(None, said))


def _question(question: Json) -> str:
    text = question.get("text", "")
    if "answer" in question:
        return _section(text, [f"Answer: {answer(question)}"])
    options, described = question.get("options", []), question.get("descriptions", {})
    lines = [
        (f"{number}. " if goes_by_number(options) else "- ")
        + option
        + (" (recommended)" if option == question.get("recommended") else "")
        + (f": {described[option]}" if option in described else "")
        for number, option in enumerate(options, 1)
    ]
    return _section(text + (" (one or more)" if "multiple" in question else ""), lines)


def _author(one: Json) -> str:
    return f"@{one['from']}" + (" (agent)" if one["kind"] == "agent" else "")


def _local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _section(heading: str, body: list[str]) -> str:
    return "\n  ".join([heading, *(part.replace("\n", "\n  ") for part in body)])
