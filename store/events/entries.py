"""Events as subscribers get them: an entry of the log, with its subject's present state."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from asyncpg import Record

from crewline.core.event_kinds import Audience, EventKind, Subject
from crewline.store.accounts import accounts
from crewline.store.channels import channels, groups, topics
from crewline.store.events.positions import LogPosition
from crewline.store.fleet import boards, roster, work_items
from crewline.store.lookups import Lookup
from crewline.store.messages import messages
from crewline.store.rows import Account

log = logging.getLogger(__name__)

_LOOKUPS: dict[Subject, Lookup[Any]] = {
    Subject.MESSAGE: messages.lookup,
    Subject.TOPIC: topics.lookup,
    Subject.CHANNEL: channels.lookup,
    Subject.GROUP: groups.lookup,
    Subject.ACCOUNT: accounts.lookup,
    Subject.BOARD: boards.lookup,
    Subject.ROSTER_ENTRY: roster.lookup,
    Subject.WORK_ITEM: work_items.lookup,
}
_KINDS = {(kind.stored_as, kind.audience.value): kind for kind in EventKind}


@dataclass(slots=True, eq=False)
class Event:
    """One object serves every subscriber, so nothing in it may depend on who reads it."""

    position: LogPosition
    type_name: str  # in GraphQL
    occurred_at: datetime
    kind: EventKind | None = None  # None for a marker
    scope_id: int = 0
    subject_id: int = 0
    actor: Account | None = None
    subject: Any = None
    renderings: dict[Any, Any] = field(default_factory=dict)  # for subscribers to share

    @staticmethod
    def marker(type_name: str, position: LogPosition) -> "Event":
        """CaughtUp or ResyncRequired, which are not in the log."""
        return Event(position, type_name, datetime.now(UTC))

    @property
    def cursor(self) -> str:
        return self.position.cursor

    @property
    def about_id(self) -> int | None:
        """What a `channelIds` filter looks at. Ids are unique across kinds of thing."""
        if self.kind is None or self.kind is EventKind.INBOXES_FILLED:
            return None
        return self.subject_id if self.kind.audience is Audience.SELF else self.scope_id


def content_columns(wanted: str = "true") -> str:
    """The actor and the subject of `events e`, for `read_event`, where the SQL `wanted` holds."""

    def column(lookup: Lookup[Any], id: str, kinds: Iterable[EventKind], name: str) -> str:
        names = ", ".join(sorted({f"'{kind.stored_as}'" for kind in kinds}))
        return (
            f"CASE WHEN {wanted} AND e.kind IN ({names}) THEN {lookup.subquery(id)} END AS {name}"
        )

    subjects = [
        column(lookup, "e.subject_id", [k for k in EventKind if k.subject is one], f"{one}_row")
        for one, lookup in _LOOKUPS.items()
    ]
    return ", ".join([column(accounts.lookup, "e.actor_id", EventKind, "actor"), *subjects])


def read_event(record: Record, with_content: bool = True) -> Event | None:
    """None for one that cannot be shown, which must not hold up those behind it."""
    kind = _KINDS.get((record["kind"], record["audience"]))
    if kind is None:
        return None
    event = Event(
        position=LogPosition(record["position"], record["tag"]),
        type_name=kind.type_name,
        occurred_at=record["occurred_at"],
        kind=kind,
        scope_id=record["scope_id"],
        subject_id=record["subject_id"],
    )
    if with_content:
        if kind.subject and record[f"{kind.subject}_row"] is None:
            log.info("Skipping event %d: its %s is gone.", event.position.number, kind.subject)
            return None
        try:
            event.actor = record["actor"] and accounts.lookup.read(record["actor"])
            if kind.subject:
                event.subject = _LOOKUPS[kind.subject].read(record[f"{kind.subject}_row"])
        except Exception as error:  # its text may quote the subject
            log.error(
                "Skipping event %d: its %s is unreadable (%s).",
                event.position.number,
                kind.subject,
                type(error).__name__,
            )
            return None
    return event


def merged(events: list[Event]) -> list[Event]:
    """One caller's events, with only the last of those that merge about each subject."""
    last: dict[object, Event] = {key: event for event in events if (key := _merge_key(event))}
    return [event for event in events if last.get(_merge_key(event), event) is event]


def _merge_key(event: Event) -> tuple[EventKind, int] | None:
    if event.type_name == "InboxChanged":
        return EventKind.INBOX_CHANGED, 0
    return (event.kind, event.subject_id) if event.kind and event.kind.merges else None
