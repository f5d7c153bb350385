"""Work items and leases."""

from datetime import datetime

from strawberry import ID

from crewline.core.kinds import WorkChangeKind, WorkState
from crewline.schema.accounts.accounts import Account
from crewline.schema.channels import Channel
from crewline.schema.context import Info
from crewline.schema.declare import (
    Loaded,
    field,
    id_field,
    input_type,
    long_text,
    output,
    resolved,
)
from crewline.store import rows
from crewline.store.channels import channels
from crewline.store.fleet import work_items


@output()
class WorkChange:
    """One step in a work item's history."""

    kind: WorkChangeKind = field("What happened.")
    actor: Account | None = field("Who did it. Null for the server.")
    assignee: Account | None = field("Whose the item was afterwards.")
    note: str | None = long_text("What was said with it.")
    at: datetime = field("When.")


@output()
class WorkItem:
    """Something to be done, which one participant of its channel at a time may claim."""

    id: ID = id_field()
    channel_id: ID = field("Where it lives.")
    title: str = field("One line.")
    description: str | None = long_text("What is to be done, in Markdown.")
    state: WorkState = field("Where it stands.")
    ready: bool = field("Whether it is OPEN, and all that it comes after are DONE.")
    created_by: Account = field("Who added it.")
    assignee: Account | None = field("Whom it is for, or who holds it or ended it.")
    note: str | None = long_text("What was said at its last handover, release or ending.")
    created_at: datetime = field("When it was added.")
    updated_at: datetime = field("When it last changed, or became ready.")

    @resolved(Channel)
    @staticmethod
    def channel(root: work_items.WorkItem, info: Info) -> Loaded[rows.Channel]:
        """Where it lives."""
        return info.context.load_required(channels.lookup.visible, root.channel_id)

    @resolved(list["WorkItem"], size=3)
    @staticmethod
    def after(root: work_items.WorkItem, info: Info) -> Loaded[list[work_items.WorkItem]]:
        """Those that must be DONE first."""
        return info.context.load(work_items.earlier, root.id)

    @resolved(list[WorkChange], size=5)
    @staticmethod
    def history(root: work_items.WorkItem, info: Info) -> Loaded[list[work_items.WorkChange]]:
        """Its last 50 changes, oldest first."""
        return info.context.load(work_items.history, root.id)

    @resolved(list[Account], size=3)
    @staticmethod
    def offered_to(root: work_items.WorkItem, info: Info) -> Loaded[list[rows.Account]]:
        """Those whose inbox says that it is ready."""
        return info.context.load(work_items.offered_to, root.id)


@input_type
class CreateWorkItemInput:
    """A new work item."""

    channel_id: ID = field("Where it lives.")
    title: str = field("One line of up to 200 characters.")
    description: str | None = field("Up to 4,000 characters.", default=None)
    assignee: str | None = field("A participant's handle. Then only it may claim.", default=None)
    after: list[ID] = field(
        "Up to 200 items of that channel that must be DONE first.", default_factory=list
    )
    idempotency_key: str | None = field("A repeat returns the first item.", default=None)


@output()
class Lease:
    """An account's advisory hold on paths."""

    id: ID = id_field()
    holder: Account = field("Whose it is.")
    scope: str = field("Usually a repository's name.")
    paths: list[str] = field("Globs from the top of the scope.")
    granted: bool = field("False while it waits its turn.")
    note: str | None = field("What it is for.")
    channel_id: ID | None = field("The channel that shares it, if you take part there.")
    created_at: datetime = field("When it was first asked for.")
    expires_at: datetime = field("Without `seconds`, this moves on while its agent is present.")


@output()
class LeaseConflict:
    """A file that another account has a lease on."""

    path: str = field("As it was given.")
    lease: Lease = field("The lease that covers it.")
