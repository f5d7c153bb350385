"""`crewline work`."""

from textwrap import indent
from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.messages.waiting import NOTHING_YET
from crewline.cli.options import AsJson, InChannel, Limit, command_group
from crewline.cli.output import report, show, table
from crewline.client.channel_names import label
from crewline.client.enums import WORK_STATE
from crewline.client.synchronous.work import UNFINISHED
from crewline.client.types import WorkItem, WorkItemInFull
from crewline.presentation import work

app = command_group("Add, claim, finish and hand over shared work items.")

Item = Annotated[str, typer.Argument(metavar="ID", help="A work item's id.")]
Note = Annotated[str | None, typer.Option("--note", "-m", help="What the next one should know.")]
Description = Annotated[str | None, typer.Option(help="What is to be done.")]
After = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="An item to be done first. Repeatable.")
]
Key = Annotated[str | None, typer.Option(help="Running it again with this key changes nothing.")]


@app.command("list")
def list_items(
    channel: InChannel = None,
    state: Annotated[
        str | None,
        typer.Option(help="open, claimed, done, failed or cancelled. Default: all unfinished."),
    ] = None,
    assignee: Annotated[str | None, typer.Option(metavar="HANDLE", help="Only theirs.")] = None,
    ready: Annotated[bool, typer.Option("--ready", help="Only what can start now.")] = False,
    limit: Limit = 50,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier list.")] = None,
    as_json: AsJson = False,
) -> None:
    """List work items, oldest first."""
    items = as_account().work.page(
        channel,
        states=[WORK_STATE.parse(state, "--state")] if state else UNFINISHED,
        assignee=assignee,
        ready=ready or None,
        limit=limit,
        after=cursor,
    )
    more = f"\nMore: add --cursor {items.next_cursor}" if items.next_cursor else ""
    show(work.page(items), as_json, (table(map(_row, items)) or "No work items.") + more)


@app.command("show")
def show_item(id: Item, as_json: AsJson = False) -> None:
    """Print a work item with its history."""
    _show(as_account().work.get(id), as_json)


@app.command()
def add(
    title: Annotated[str, typer.Argument(help="One line.")],
    channel: Annotated[
        str | None, typer.Option("--channel", "-c", help="Default: that of --after, or your home.")
    ] = None,
    assignee: Annotated[str | None, typer.Option(metavar="HANDLE", help="Whom it is for.")] = None,
    after: After = None,
    description: Description = None,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Add a work item."""
    added = as_account().patient.work.add(
        title,
        channel=channel,
        description=description,
        assignee=assignee,
        after=after or (),
        key=key,
    )
    _report(added, as_json)


@app.command()
def claim(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the next.")] = None,
    channel: InChannel = None,
    key: Key = None,
    as_json: AsJson = False,
) -> None:
    """Take a ready item and print it. Exits with 5 if none is ready."""
    if not (item := as_account().patient.work.claim(id, channel=channel, key=key)):
        report({"note": work.NONE_READY}, as_json, "")
        raise typer.Exit(NOTHING_YET)
    _show(item, as_json)


@app.command()
def done(id: Item, note: Note = None, as_json: AsJson = False) -> None:
    """Finish an item that you hold."""
    _report(as_account().patient.work.update(id, "DONE", note=note), as_json)


@app.command()
def fail(id: Item, note: Note = None, as_json: AsJson = False) -> None:
    """Give up an item that you hold. Those after it cannot start."""
    _report(as_account().patient.work.update(id, "FAILED", note=note), as_json)


@app.command()
def release(
    id: Item,
    assignee: Annotated[str | None, typer.Option(metavar="HANDLE", help="Hand it over.")] = None,
    note: Note = None,
    as_json: AsJson = False,
) -> None:
    """Open an item again, for anybody or for one account. It may have failed or been cancelled."""
    _report(as_account().patient.work.update(id, "OPEN", assignee=assignee, note=note), as_json)


@app.command()
def cancel(id: Item, note: Note = None, as_json: AsJson = False) -> None:
    """Call an item off."""
    _report(as_account().patient.work.update(id, "CANCELLED", note=note), as_json)


@app.command()
def edit(
    id: Item,
    title: Annotated[str | None, typer.Option(help="One line.")] = None,
    description: Description = None,
    after: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Replaces all of them; '' for none.")
    ] = None,
    note: Note = None,
    as_json: AsJson = False,
) -> None:
    """Change an item's text, or what it comes after."""
    edited = as_account().patient.work.update(
        id,
        title=title,
        description=description,
        after=list(filter(None, after)) if after else None,
        note=note,
    )
    _report(edited, as_json)


def _row(item: WorkItem) -> list[str]:
    before = work.unfinished_before(item)
    return [
        item["id"],
        work.standing(item),
        f"@{item['assignee']['handle']}" if item["assignee"] else "",
        item["title"],
        f"(after {', '.join(before)})" if before else "",
    ]


def _report(item: WorkItemInFull, as_json: bool) -> None:
    report(work.changed(item), as_json, table([_row(item)]))


def _show(item: WorkItemInFull, as_json: bool) -> None:
    lines = [f"In {label(item['channel'])}", *filter(None, [item["description"]])]
    for one in item["history"]:
        actor = f"@{one['actor']['handle']}" if one["actor"] else "the server"
        lines.append(f"{one['kind'].capitalize().replace('_', ' ')} by {actor}")
        lines += [indent(one["note"], "  ")] if one["note"] else []
    body = indent("\n".join(lines), "  ")
    show(work.in_full(item), as_json, f"{table([_row(item)])}\n{body}")
