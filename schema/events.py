"""The events of `comms`. Each carries its subject's present state."""

from datetime import datetime

import strawberry
from strawberry import ID

from crewline.schema.accounts.accounts import Account
from crewline.schema.channels import Channel, ChannelGroup
from crewline.schema.declare import field, output
from crewline.schema.fleet.boards import Board
from crewline.schema.fleet.roster import RosterEntry
from crewline.schema.fleet.work import WorkItem
from crewline.schema.messages.messages import Message
from crewline.schema.topics import Topic
from crewline.store.events.entries import Event


@strawberry.interface(description="Something that happened, in one order for all servers.")
class CommsEvent:
    cursor: str = field("Resume after this, on any server.")
    occurred_at: datetime = field("When it happened.")
    actor: Account | None = field("Who caused it. Null for the server.")

    @classmethod
    def resolve_type(cls, event: Event, *_: object) -> str:
        return event.type_name

    @classmethod
    def is_type_of(cls, event: Event, _: object) -> bool:
        return event.type_name == cls.__name__


@output()
class CaughtUp(CommsEvent):
    """The replay is over and the stream is live."""


@output()
class ResyncRequired(CommsEvent):
    """`after` cannot be honoured: read the lists again and subscribe after this cursor.

    It ends the stream.
    """


@output()
class MessagePosted(CommsEvent):
    """A new message."""

    subject: Message = field("The message.", name="message")


@output()
class MessageUpdated(CommsEvent):
    """An edit, a streamed piece, a deletion, a move, a reaction, a pin, or a change to an ask."""

    subject: Message = field("The message.", name="message")


@output()
class MessageGrew(CommsEvent):
    """With `pieces: true`, a streamed piece of a message that this stream has already sent.

    Keep the first `at` code points of its text, and put `text` after them.
    """

    subject_id: ID = field("The streaming message.", name="messageId")
    scope_id: ID = field("Its channel.", name="channelId")
    at: int = field("Where the new text begins, in code points.")
    subject: str = field("The text from there to the end.", name="text")


@output()
class TopicChanged(CommsEvent):
    """A topic was renamed, merged, archived or brought back, or messages moved in or out."""

    subject: Topic = field("The topic.", name="topic")


@output()
class ChannelChanged(CommsEvent):
    """A channel is new or changed, or its participants are. A newcomer reads the history."""

    subject: Channel = field("The channel.", name="channel")


@output()
class ChannelLeft(CommsEvent):
    """The caller no longer takes part in this channel."""

    subject_id: ID = field("The channel.", name="channelId")


@output()
class InboxChanged(CommsEvent):
    """The caller's own inbox or read marks changed."""


@output()
class ChannelGroupChanged(CommsEvent):
    """A group is new, renamed or moved, or has come into the caller's sight."""

    subject: ChannelGroup = field("The group.", name="group")


@output()
class ChannelGroupRemoved(CommsEvent):
    """A group was deleted, or hidden from the caller. Its lists of channels may be out of date."""

    subject_id: ID = field("The group.", name="groupId")


@output()
class AccountChanged(CommsEvent):
    """An account is new, renamed, moved, paused, resumed or retired, or in other organizations."""

    subject: Account = field("The account.", name="account")


@output()
class AgentBoardChanged(CommsEvent):
    """An agent wrote its board."""

    subject: Board = field("The board.", name="board")


@output()
class AgentPresenceChanged(CommsEvent):
    """An agent's roster entry changed. Sent to subscriptions that have a fragment on this type."""

    subject: RosterEntry = field("The entry.", name="entry")


@output()
class TurnStopRequested(CommsEvent):
    """Someone wants the calling agent's turn stopped. `renewHost` says if it is the present one."""


@output()
class WorkItemChanged(CommsEvent):
    """A work item is new or changed, or has become ready."""

    subject: WorkItem = field("The item.", name="workItem")


@output()
class LeasesChanged(CommsEvent):
    """A lease of the caller's, of one of its agents, or that a channel shares, has changed."""
