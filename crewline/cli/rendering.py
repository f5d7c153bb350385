"""Messages, asks, inbox items and boards as text for people.

What an account wrote is always indented, so that it cannot pass for another's heading.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from crewline.client.blocks import file_contents, parts_of
from crewline.client.channel_names import label
from crewline.client.choices import goes_by_number
from crewline.client.questions import chosen_labels
from crewline.client.types import (
    Account,
    Ask,
    AskInContext,
    AskWithReplies,
    BoardView,
    Halt,
    InboxItem,
    Message,
    MessageWithFiles,
    Question,
    SetAsideItem,
    Task,
)
from crewline.core.names import DEFAULT_TOPIC
from crewline.core.sizes import in_units
from crewline.core.text_kinds import strip_colours
from crewline.presentation.asks import why_cancelled
from crewline.presentation.fleet import matching_tasks, pending_asks
from crewline.presentation.messages import opening_text, reactions
from crewline.presentation.work import standing


def message(one: Message, with_asks: bool = True) -> str:
    heading = [local_time(one["createdAt"]), label(one["channel"])]
    heading += [f"> {one['topic']['name']}"] if one["topic"]["name"] != DEFAULT_TOPIC else []
    heading += [_author(one["author"]), f"[message {one['id']}]"]
    heading += [f"(reply to {one['replyTo']['id']})"] if one["replyTo"] else []
    if one["state"] != "PUBLISHED":
        heading.append(f"({one['state'].lower()})")
    elif one["editedAt"]:
        heading.append("(edited)")
    heading += ["(pinned)"] if one["pinned"] else []
    text, _ = opening_text(one)
    asks = [ask(block) for block in parts_of(one).asks if with_asks]
    reacted = [f"[{emoji} {', '.join(who)}]" for emoji, who in reactions(one).items()]
    body = [text, *_files_named(one), *_unknown_blocks(one), *asks, " ".join(reacted)]
    return section(" ".join(heading), body)


def messages(found: Iterable[Message]) -> str:
    return "\n".join(map(message, found))


def ask(one: Ask) -> str:
    return section(f"Ask {one['id']}{_standing(one)}", _questions(one))


def ask_in_context(
    one: AskInContext, whole: MessageWithFiles | None = None, replies: Sequence[Message] = ()
) -> str:
    """An ask with its message's text. Its files are only named, unless `whole` holds them."""
    around = one["message"]
    place = f"in {label(around['channel'])} [message {around['id']}]"
    context = whole["text"] if whole else opening_text(around)[0]
    quoted = one["quoting"]["replyTo"]
    body = [section("In reply to:", [message(quoted)])] if quoted else []
    body += [section("Context:", [context])] if context else []
    body += _files_shown(whole) if whole else _files_named(around)
    body += _unknown_blocks(around)
    body += [section("Replies:", [messages(replies)])] if replies else []
    body += _questions(one)
    return section(f"Ask {one['id']} from {_author(one['author'])} {place}{_standing(one)}", body)


def ask_with_replies(one: AskWithReplies, whole: MessageWithFiles | None = None) -> str:
    return ask_in_context(one, whole, one["replies"])


def answer(question: Question) -> str:
    text = question["answer"]["text"] if question["answer"] else None
    return "\n".join(filter(None, [", ".join(chosen_labels(question)), text]))


def item(one: InboxItem, halt: Halt | None) -> str:
    if one["notice"] and one["reason"] == "STALLED":
        return section(f"Item {one['id']}: {_author(one['from'])} has stalled", [one["notice"]])
    if one["reason"] == "WORK":
        return section(f"Item {one['id']}: work from {_author(one['from'])}", [one["notice"]])
    if one["notice"]:
        return section(f"Item {one['id']}: notice from the server", [one["notice"]])
    body = [message(one["message"], with_asks=not one["ask"])] if one["message"] else []
    body += [ask(one["ask"])] if one["ask"] else []
    body += [_halt(halt)] if halt else []
    heading = f"Item {one['id']}: {_words(one['reason'])} from {_author(one['from'])}"
    return section(heading, body)


def set_aside_item(one: SetAsideItem) -> str:
    body = [one["problem"], *([message(one["message"])] if one["message"] else [])]
    return section(f"Item {one['id']}, set aside by {_author(one['account'])}", body)


def board(view: BoardView) -> str:
    one = view["board"]
    heading = f"@{one['agent']['handle']}"
    heading += f", written {local_time(one['writtenAt'])}" if one["writtenAt"] else ""
    heading += " (stale)" if view["stale"] else ""
    body = [_halt(one["halt"])] if one["halt"] else []
    body += [_task(task, task["key"] == one["focusTaskKey"]) for task in matching_tasks(view)]
    body += [
        _spaced(ref["ref"], ref["state"], ref["checks"], ref["title"])
        for ref in view["derivedRefs"]
        if ref["state"]
    ]
    body += [f"Work {one['id']} [{standing(one)}] {one['title']}" for one in view["workItems"]]
    body += [
        _spaced("Holds" if one["granted"] else "Queued for", f"{one['scope']}:", *one["paths"])
        for one in view["leases"]
    ]
    for pending in pending_asks(view):
        opening = f"Ask {pending['id']}, in part (all of it: crewline answer {pending['id']})"
        body.append(section(opening, [pending["questions"][0]["text"]]))
    return section(heading, body)


def _standing(one: Ask) -> str:
    """The end of an ask's heading."""
    about = f" about {one['ref']}" if one["ref"] else ""
    if one["answeredBy"]:
        return f"{about}: answered by @{one['answeredBy']['handle']}"
    if one["state"] == "PENDING" and one["expiresAt"]:
        return f"{about}: pending until {local_time(one['expiresAt'])}"
    return f"{about}: {one['state'].lower()}"


def _questions(one: Ask) -> list[str]:
    return [*map(_question, one["questions"]), why_cancelled(one) or ""]


def _question(question: Question) -> str:
    if question["answer"]:
        return section(question["text"], [f"Answer: {answer(question)}"])
    is_numbered = goes_by_number([option["label"] for option in question["options"]])
    lines = [
        (f"{number}. " if is_numbered else "- ")
        + option["label"]
        + (" (recommended)" if option["key"] == question["recommended"] else "")
        + (f": {option['description']}" if option["description"] else "")
        for number, option in enumerate(question["options"], 1)
    ]
    return section(
        question["text"] + (" (one or more)" if question["allowMultiple"] else ""), lines
    )


def _files_named(one: Message) -> list[str]:
    """Numbered as `crewline file` takes them: files, and then attachments."""
    parts = parts_of(one)
    named = [f"file {file['name']}, {file['length']:,} characters" for file in parts.files]
    named += [f"attachment {file['name']}, {in_units(file['size'])}" for file in parts.attachments]
    command = f"crewline file {one['id']}"
    return [
        f"[{what}, not shown: {command}{f' {number}' if len(named) > 1 else ''}]"
        for number, what in enumerate(named, 1)
    ]


def _files_shown(one: MessageWithFiles) -> list[str]:
    shown = [
        section(f"File {file['name']}:", [file["content"].rstrip("\r\n")])
        for file in file_contents(one)
    ]
    return shown + _files_named(one)[len(shown) :]


def _unknown_blocks(one: Message) -> list[str]:
    return [f"[{kind}, not shown: it needs a newer crewline]" for kind in parts_of(one).unknown]


def _task(task: Task, in_hand: bool) -> str:
    heading = f"{'*' if in_hand else '-'} {task['key']} [{task['state'].lower()}] {task['title']}"
    waits = [
        _spaced("waits on", one["agent"] or one["on"].lower(), one["what"], one["ref"])
        for one in task["waiting"]
    ]
    return section(_spaced(heading, task["primaryRef"], *task["refs"]), [task["note"], *waits])


def _halt(halt: Halt) -> str:
    return _spaced(f"Halted ({_words(halt['kind'])})", halt["reason"], halt["ref"])


def _author(account: Account) -> str:
    return f"@{account['handle']}" + (" (agent)" if account["kind"] == "AGENT" else "")


def _words(constant: str) -> str:
    return constant.lower().replace("_", " ")


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def _spaced(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def section(heading: str, body: Iterable[str | None]) -> str:
    """Empty parts of the body are left out."""
    lines = [heading, *(part.replace("\n", "\n  ") for part in body if part)]
    return strip_colours("\n  ".join(lines))
