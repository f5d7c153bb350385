"""Events as subscribers get them: an entry of the log, with its subject's present state."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from crewline.core.cursors import decode_cursor, encode_cursor
from crewline.store import accounts, boards, channels, groups, messages, roster, topics
from crewline.store.database import Db
from crewline.store.rows import Account, Columns

CURSOR_NAME = "e"

_Load = Callable[[Db, list[int]], Awaitable[Mapping[int, object]]]
_SUBJECTS: dict[str, _Load] = {
    "MessagePosted": messages.lookup.unchecked,
    "MessageUpdated": messages.lookup.unchecked,
    "TopicChanged": topics.lookup.unchecked,
    "ChannelChanged": channels.lookup.unchecked,
    "ChannelGroupChanged": groups.lookup.unchecked,
    "AccountChanged": accounts.lookup.unchecked,
    "AgentBoardChanged": boards.lookup.unchecked,
    "AgentPresenceChanged": roster.lookup.unchecked,
}
_MERGEABLE = {"MessageStreamed", "AgentBoardChanged", "AgentPresenceChanged", "InboxChanged"}


class Place(NamedTuple):
    """A row of the log. The tag tells it from another history's row at the same position."""

    position: int
    tag: int

    @staticmethod
    def of(cursor: str) -> "Place":
        return Place(*decode_cursor(CURSOR_NAME, cursor, (int, int)))

    @property
    def cursor(self) -> str:
        return encode_cursor(CURSOR_NAME, self)


@dataclass(slots=True, eq=False)
class Event:
    """One object serves every subscriber, so nothing in it may depend on who reads it."""

    place: Place
    kind: str  # the name of its GraphQL type
    occurred_at: datetime
    audience: str = "self"
    scope_id: int = 0
    subject_id: int = 0
    actor: Account | None = None
    mergeable: bool = False
    subject: Any = None
    renderings: dict[Any, Any] = field(default_factory=dict)  # for the transports to share

    @staticmethod
    def of(columns: Columns) -> "Event":
        position, tag, kind, occurred_at, audience, scope_id, subject_id, actor = columns
        return Event(
            Place(position, tag),
            "MessageUpdated" if kind == "MessageStreamed" else kind,
            occurred_at,
            audience,
            scope_id,
            subject_id,
            actor and Account(*actor),
            kind in _MERGEABLE,
        )

    @staticmethod
    def marker(kind: str, place: Place) -> "Event":
        """CaughtUp or ResyncRequired, which are not in the log."""
        return Event(place, kind, datetime.now(UTC))

    @property
    def cursor(self) -> str:
        return self.place.cursor

    @property
    def about_id(self) -> int:
        """What a `channelIds` filter looks at. Ids are unique across kinds of thing."""
        return self.subject_id if self.audience == "self" else self.scope_id


def merged(events: list[Event]) -> list[Event]:
    """Of the events that may be merged, keeps the last about each subject."""
    last = {(event.kind, event.subject_id): event for event in events if event.mergeable}
    return [one for one in events if not one.mergeable or last[one.kind, one.subject_id] is one]


async def load_subjects(db: Db, events: list[Event]) -> None:
    """One statement for each kind of subject."""
    wanting: dict[_Load, list[Event]] = defaultdict(list)
    for event in events:
        if load := _SUBJECTS.get(event.kind):
            wanting[load].append(event)
    for load, group in wanting.items():
        subjects = await load(db, list({event.subject_id for event in group}))
        for event in group:
            event.subject = subjects[event.subject_id]
