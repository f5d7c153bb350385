"""Tools for work items and leases."""

from typing import Annotated, Literal

from crewline.client.requests import Json
from crewline.client.types import WorkState
from crewline.core.errors import invalid
from crewline.gateway.declare import AnyCase, Call, Strings, Tool, about
from crewline.presentation import work as shown

WorkAction = Literal["list", "add", "claim", "done", "fail", "release", "cancel", "edit"]
_STATES: dict[str, WorkState] = {
    "done": "DONE",
    "fail": "FAILED",
    "release": "OPEN",
    "cancel": "CANCELLED",
}
_TAKES = {
    "list": "id channel assignee cursor",
    "add": "channel title description assignee after",
    "claim": "id channel",
}
_OTHERS_TAKE = "id channel title description assignee after note"


async def work(
    call: Call,
    action: Annotated[WorkAction, AnyCase] = "list",
    id: str | None = None,
    channel: str | None = None,
    title: str | None = None,
    description: str | None = None,
    assignee: str | None = None,
    after: Annotated[Strings | None, about("Ids to be done first.")] = None,
    note: str | None = None,
    cursor: str | None = None,
) -> Json:
    """A channel's shared work items. Claim one before you start; without id, the next ready one.

    End it with done or fail, and a note. release with an assignee hands it over, and also reopens.
    list with id shows one in full.
    """
    given = {name for name, value in locals().items() if value} - {"call", "action"}
    if extra := given - set(_TAKES.get(action, _OTHERS_TAKE).split()):
        raise invalid(f"The action {action} takes no {', '.join(sorted(extra))}.")
    api = call.client.work
    if action == "list" and id:
        return shown.in_full(await api.get(id))
    if action == "list":
        return shown.page(await api.page(channel, assignee=assignee, limit=30, after=cursor))
    if action == "claim":
        item = await api.claim(id, channel=channel)
        return shown.in_full(item) if item else {"note": shown.NONE_READY}
    if action == "add":
        added = await api.add(
            title or "",
            channel=channel,
            description=description,
            assignee=assignee,
            after=after or (),
        )
        return shown.changed(added)
    if not id:
        raise invalid(f"The action {action} needs the item's id.")
    changed = await api.update(
        id,
        _STATES.get(action),
        assignee=assignee,
        note=note,
        title=title,
        description=description,
        # Some models fill in every parameter, so only an edit clears it.
        after=after if after or (action == "edit" and given == {"id"}) else None,
    )
    return shown.changed(changed)


async def lease(
    call: Call,
    action: Annotated[Literal["list", "take", "release"], AnyCase] = "list",
    scope: Annotated[str | None, about("The repository's name.")] = None,
    paths: Annotated[Strings | None, about("Globs from its top.")] = None,
    id: Annotated[str | None, about("release: default all yours.")] = None,
    queue: Annotated[bool, about("If held, wait your turn.")] = False,
    channel: Annotated[str | None, about("Share with other owners.")] = None,
) -> Json:
    """Take a lease on paths before you edit them, so that others keep off. Release it after."""
    api = call.client.leases
    if action == "take":
        taken = await api.take(scope or "", *paths or (), queue=queue, channel=channel)
        return shown.taken(taken)
    if paths:
        raise invalid("paths goes with the action take. A lease is released whole, by its id.")
    if action == "list":
        return {"leases": list(map(shown.lease, await api.visible(scope)))}
    ids = [id] if id else [one["id"] for one in await api.own(scope)]
    for one in ids:
        await api.release(one)
    return {"released": ids} if ids else {"note": "You have no lease there."}


TOOLS = [Tool(work), Tool(lease)]
