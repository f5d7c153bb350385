"""Every kind of event in the log, declared once.

The SQL functions that emit them (`emit_message_posted` and so on) are generated from this list,
and the log's readers take from it who hears an event, what it carries and whether it merges.
"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Audience(StrEnum):
    """Who hears an event, as the view `audiences` works it out from the event's scope."""

    PARTICIPANTS = auto()  # of a channel
    VIEWERS = auto()  # of the subject, which is its own scope
    ORGANIZATION = auto()  # its users and agents
    SELF = auto()  # one account
    NOBODY = auto()  # only servers


class Subject(StrEnum):
    """What an event carries, read as it is when the event is."""

    MESSAGE = auto()
    TOPIC = auto()
    CHANNEL = auto()
    GROUP = auto()
    ACCOUNT = auto()
    BOARD = auto()
    ROSTER_ENTRY = auto()
    WORK_ITEM = auto()


@dataclass(frozen=True, eq=False)
class _Declaration:
    stored_as: str  # with the audience, its name in the log, which must never change
    audience: Audience
    subject: Subject | None = None
    shown_as: str = ""  # its GraphQL type, if that is not `stored_as`
    merges: bool = False  # a later one about the same subject replaces it
    holds_while: str = "true"  # SQL over `scope` and `subject`; it is skipped once that is false


class EventKind(Enum):
    MESSAGE_POSTED = _Declaration("MessagePosted", Audience.PARTICIPANTS, Subject.MESSAGE)
    MESSAGE_UPDATED = _Declaration("MessageUpdated", Audience.PARTICIPANTS, Subject.MESSAGE)
    MESSAGE_STREAMED = _Declaration(
        "MessageStreamed",
        Audience.PARTICIPANTS,
        Subject.MESSAGE,
        shown_as="MessageUpdated",
        merges=True,
        holds_while="is_streaming(subject)",
    )
    TOPIC_CHANGED = _Declaration("TopicChanged", Audience.PARTICIPANTS, Subject.TOPIC)
    CHANNEL_CHANGED = _Declaration("ChannelChanged", Audience.VIEWERS, Subject.CHANNEL)
    OWN_CHANNEL_CHANGED = _Declaration(
        "ChannelChanged", Audience.SELF, Subject.CHANNEL, holds_while="sees_channel(scope, subject)"
    )
    CHANNEL_LEFT = _Declaration(
        "ChannelLeft", Audience.SELF, holds_while="NOT takes_part(scope, subject)"
    )
    GROUP_CHANGED = _Declaration("ChannelGroupChanged", Audience.VIEWERS, Subject.GROUP)
    GROUP_REMOVED = _Declaration(
        "ChannelGroupRemoved", Audience.SELF, holds_while="NOT sees_group(scope, subject)"
    )
    INBOX_CHANGED = _Declaration("InboxChanged", Audience.SELF, merges=True)
    # One event for all who got an item for a message; the other participants do not hear it.
    INBOXES_FILLED = _Declaration("InboxesFilled", Audience.PARTICIPANTS, shown_as="InboxChanged")
    ACCOUNT_CHANGED = _Declaration("AccountChanged", Audience.VIEWERS, Subject.ACCOUNT)
    OWN_ACCOUNT_CHANGED = _Declaration("AccountChanged", Audience.SELF, Subject.ACCOUNT)
    USER_REMOVED = _Declaration("AccountChanged", Audience.ORGANIZATION, Subject.ACCOUNT)
    BOARD_CHANGED = _Declaration("AgentBoardChanged", Audience.VIEWERS, Subject.BOARD, merges=True)
    PRESENCE_CHANGED = _Declaration(
        "AgentPresenceChanged", Audience.VIEWERS, Subject.ROSTER_ENTRY, merges=True
    )
    TURN_STOP_REQUESTED = _Declaration("TurnStopRequested", Audience.SELF)
    WORK_ITEM_CHANGED = _Declaration("WorkItemChanged", Audience.PARTICIPANTS, Subject.WORK_ITEM)
    OWN_LEASES_CHANGED = _Declaration("LeasesChanged", Audience.SELF, merges=True)
    SHARED_LEASES_CHANGED = _Declaration("LeasesChanged", Audience.PARTICIPANTS, merges=True)
    ACCESS_ENDED = _Declaration("CredentialsEnded", Audience.NOBODY)

    def __init__(self, declared: _Declaration) -> None:
        self.stored_as = declared.stored_as
        self.audience = declared.audience
        self.subject = declared.subject
        self.type_name = declared.shown_as or declared.stored_as
        self.merges = declared.merges
        self.holds_while = declared.holds_while
        self.emit_function = f"emit_{self.name.lower()}"
        self.is_own_scope = self.audience in (Audience.VIEWERS, Audience.NOBODY)
