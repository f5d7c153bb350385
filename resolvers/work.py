"""Work items and leases."""

from typing import Annotated

import strawberry
from strawberry import ID

from crewline.core.errors import invalid, wrong_state
from crewline.core.globs import clean_globs
from crewline.core.kinds import WorkState
from crewline.core.names import (
    at_most,
    clean_name,
    clean_note,
    clean_optional_name,
    handle_key,
    message_text,
    not_negative,
    parse_id,
    parse_optional_id,
    within,
)
from crewline.schema.context import Info
from crewline.schema.declare import After, First, about, resolved
from crewline.schema.fleet.work import CreateWorkItemInput, Lease, LeaseConflict, WorkItem
from crewline.schema.pages import Connection
from crewline.store.fleet import leases, work_changes, work_items
from crewline.store.fleet.work_changes import Fields, IdempotencyKey
from crewline.store.paging import Page, Window, fetch_page

WorkItemId = Annotated[ID, about("A work item's id.")]
Scope = Annotated[str, about("Usually a repository's name. Case does not matter.")]
Key = Annotated[str | None, about("A repeat with this key returns the item, and changes nothing.")]

_LONGEST_LEASE = 7 * 24 * 3600


@strawberry.type
class Query:
    @resolved(Connection[WorkItem], name="workItems")
    @staticmethod
    async def list_work_items(
        info: Info,
        channel_id: Annotated[ID | None, about("Only in this channel.")] = None,
        state: Annotated[WorkState | None, about("Only in this state.")] = None,
        states: Annotated[list[WorkState] | None, about("Only in one of these states.")] = None,
        assignee: Annotated[str | None, about("Only this account's, by handle.")] = None,
        ready: Annotated[bool | None, about("Only those that are ready, or are not.")] = None,
        newest_first: Annotated[bool, about("Turns the order round.")] = False,
        first: First = 50,
        after: After = None,
    ) -> Page[work_items.WorkItem]:
        """Those in channels where the caller takes part, oldest first."""
        if state is not None:
            states = [state] if states is None or state in states else []
        listing = work_items.listing(
            channel_id=parse_optional_id(channel_id),
            states=states,
            assignee=assignee,
            ready=ready,
            newest_first=newest_first,
        )
        return await info.context.read(fetch_page, listing, Window.forward(first, after))

    @resolved(WorkItem | None)
    @staticmethod
    async def work_item(info: Info, id: WorkItemId) -> work_items.WorkItem | None:
        """One work item."""
        return await info.context.read(work_items.find, parse_id(id))

    @resolved(list[Lease], name="leases", cost=500)
    @staticmethod
    async def list_leases(
        info: Info,
        scope: Annotated[str | None, about("Only in this scope.")] = None,
        holder: Annotated[str | None, about("Only this account's, by handle.")] = None,
    ) -> list[leases.Lease]:
        """Held and queued ones, oldest first: the owner set's, and those that a channel shares."""
        return await info.context.read(leases.list_all, scope, holder)

    @resolved(list[LeaseConflict], cost=5000)
    @staticmethod
    async def lease_conflicts(
        info: Info,
        scope: Scope,
        paths: Annotated[list[str], about("Up to 1,000 files from the scope's top. No globs.")],
    ) -> list[leases.LeaseConflict]:
        """Which of these files other accounts hold."""
        held = await info.context.read(leases.of_others, clean_name(scope, "scope", 200))
        at_most(paths, "paths", 1_000)
        return await leases.conflicts(held, [within(path, "paths", 4_096) for path in paths])


@strawberry.type
class Mutation:
    @resolved(WorkItem)
    @staticmethod
    async def create_work_item(
        info: Info, input: Annotated[CreateWorkItemInput, about("The item.")]
    ) -> work_items.WorkItem:
        """Adds a work item to a channel in which the caller takes part."""
        info.context.require_caller()
        channel = parse_id(input.channel_id)
        fields = _fields(input.title, input.description, input.assignee, input.after)
        key = _key(info, input.idempotency_key, "create", channel, fields)
        return await info.context.write(work_changes.create, channel, fields, key)

    @resolved(WorkItem | None)
    @staticmethod
    async def claim_work_item(
        info: Info,
        id: Annotated[ID | None, about("This item. Claiming it again is harmless.")] = None,
        channel_id: Annotated[ID | None, about("Only from this channel.")] = None,
        idempotency_key: Key = None,
    ) -> work_items.WorkItem | None:
        """Takes that item, or the oldest ready one that is the caller's or nobody's.

        Null when none is ready.
        """
        info.context.require_caller()
        item, channel = parse_optional_id(id), parse_optional_id(channel_id)
        key = _key(info, idempotency_key, "claim", item, channel)
        return await info.context.write(work_changes.claim, item, channel, key)

    @resolved(WorkItem)
    @staticmethod
    async def update_work_item(
        info: Info,
        id: WorkItemId,
        state: Annotated[WorkState | None, about("OPEN releases or reopens it.")] = None,
        assignee: Annotated[str | None, about('Makes it OPEN for this handle; "" for all.')] = None,
        note: Annotated[str | None, about("Up to 2,000 characters.")] = None,
        title: Annotated[str | None, about("A new title.")] = None,
        description: Annotated[str | None, about('A new description; "" clears it.')] = None,
        after: Annotated[list[ID] | None, about("Replaces what it comes after.")] = None,
        idempotency_key: Key = None,
    ) -> work_items.WorkItem:
        """Its holder finishes, fails, releases or hands over an item.

        Its creator and any user there may reassign, cancel, reopen or edit it. DONE is final.
        """
        info.context.require_caller()
        fields = _fields(title, description, assignee, after)
        fields.state, fields.note = state, clean_note(note, "note", 2_000)
        if state == WorkState.CLAIMED and fields != Fields(state=state, note=fields.note):
            raise invalid("CLAIMED goes with only a note: each account claims for itself.")
        if assignee is not None and state not in (None, WorkState.OPEN):
            raise invalid(f"assignee cannot go with the state {state}.")
        key = _key(info, idempotency_key, "update", parse_id(id), fields)
        return await info.context.write(work_changes.update, parse_id(id), fields, key)

    @resolved(Lease, cost=500)
    @staticmethod
    async def acquire_lease(
        info: Info,
        scope: Scope,
        paths: Annotated[list[str], about("Up to 100 globs, from the top of the scope.")],
        seconds: Annotated[
            int | None, about("By default an agent keeps it while present, and a user for an hour.")
        ] = None,
        note: Annotated[str | None, about("What it is for, in one line.")] = None,
        channel_id: Annotated[ID | None, about("Shares it with this channel.")] = None,
        organization_id: Annotated[ID | None, about("For a user who is in several.")] = None,
        queue: Annotated[bool, about("Waits its turn, and a WORK item says when.")] = False,
        wait_seconds: Annotated[int, about("Queues, and waits up to 300 s for the turn.")] = 0,
    ) -> leases.Lease:
        """Takes a lease, or renews the caller's own on the same paths.

        One that overlaps another account's is refused, unless it queues: then see `granted`.
        """
        context = info.context
        context.require_caller()
        if seconds is not None and not 1 <= seconds <= _LONGEST_LEASE:
            raise invalid(f"seconds must be from 1 to {_LONGEST_LEASE:,}.")
        request = leases.Request(
            scope=clean_name(scope, "scope", 200),
            paths=clean_globs(paths),
            seconds=seconds,
            note=clean_optional_name(note, "note", 200),
            channel_id=parse_optional_id(channel_id),
            organization_id=parse_optional_id(organization_id),
            may_queue=not_negative(wait_seconds, "waitSeconds") > 0 or queue,
        )
        lease = await context.write(leases.acquire, request)
        if lease.granted or not wait_seconds:
            return lease
        later = await context.wait_until(
            wait_seconds,
            lambda: context.read(leases.find, lease.id),
            lambda found: found is None or found.granted,
            lambda event: event.type_name == "LeasesChanged",
        )
        if later is None:
            raise wrong_state("The lease was released, or ended, while it waited its turn.")
        return later

    @resolved(bool)
    @staticmethod
    async def release_lease(info: Info, id: Annotated[ID, about("A lease's id.")]) -> bool:
        """For its holder, the holder's owner, or an agent above it. It also leaves a queue."""
        return await info.context.write(leases.release, parse_id(id))


def _fields(
    title: str | None, description: str | None, assignee: str | None, after: list[ID] | None
) -> Fields:
    at_most(after or (), "after", 200)
    return Fields(
        title=None if title is None else clean_name(title, "title", 200),
        description=description and (clean_note(description, "description", 4_000) or ""),
        assignee=assignee and handle_key(assignee),
        after=None if after is None else sorted(set(map(parse_id, after))),
    )


def _key(info: Info, key: str | None, *request: object) -> IdempotencyKey | None:
    if key is None:
        return None
    secret = info.context.services.secret
    return IdempotencyKey.of(message_text(key, "idempotencyKey", 256), secret, *request)
