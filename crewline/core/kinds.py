"""The enumerations that the API and the database share. A member's value is its name."""

from enum import StrEnum, auto


class Kind(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name


class AccountKind(Kind):
    """Whether an account is a person or an agent."""

    USER = auto()
    AGENT = auto()


class Role(Kind):
    """A user's role in an organization. Admins manage its users and read nothing extra."""

    MEMBER = auto()
    ADMIN = auto()


class GroupVisibility(Kind):
    """Who sees a group: its owner and her agents, or the whole organization."""

    OWNER = auto()
    SHARED = auto()


class ChannelKind(Kind):
    """An ordinary channel, a direct one, or an agent's home or default channel."""

    CHANNEL = auto()
    DIRECT = auto()
    HOME = auto()
    DEFAULT = auto()


class ChannelOrder(Kind):
    """By name, or most recently active first."""

    NAME = auto()
    ACTIVITY = auto()


class ChannelAccess(Kind):
    """The audience sees and may join PUBLIC, only sees LISTED, and does not see PRIVATE."""

    PUBLIC = auto()
    LISTED = auto()
    PRIVATE = auto()


class MembershipMode(Kind):
    """Members are added one by one, or are the anchor, its owner and every agent under it."""

    EXPLICIT = auto()
    TREE = auto()


class MessageState(Kind):
    """INTERRUPTED is a stream that was idle for five minutes; DELETED is a tombstone."""

    STREAMING = auto()
    PUBLISHED = auto()
    INTERRUPTED = auto()
    DELETED = auto()


class SearchOrder(Kind):
    """Newest first, or best first among the newest 10,000 matches."""

    NEWEST = auto()
    RELEVANCE = auto()


class AskState(Kind):
    """Only ANSWERED carries an answer: silence is never approval."""

    PENDING = auto()
    ANSWERED = auto()
    CANCELLED = auto()
    EXPIRED = auto()


class MirrorState(Kind):
    """How far an ask's copy on the forge has got."""

    NONE = auto()
    PENDING = auto()
    DONE = auto()
    FAILED = auto()


class TaskState(Kind):
    """Where a task on a board stands."""

    ACTIVE = auto()
    BLOCKED = auto()
    WAITING = auto()
    PARKED = auto()
    DONE = auto()


class WaitingOn(Kind):
    """A task waits on the agent's owner, on another agent, or on something outside."""

    OPERATOR = auto()
    AGENT = auto()
    EXTERNAL = auto()


class HaltKind(Kind):
    """Why an agent has stopped. Its owner is told of all but DONE."""

    DONE = auto()
    BLOCKED = auto()
    AWAITING_USER = auto()


class RefKind(Kind):
    """What a ref points to. UNKNOWN unless its repository is linked."""

    ISSUE = auto()
    PULL_REQUEST = auto()
    UNKNOWN = auto()


class RefState(Kind):
    """The state of an issue or pull request on its forge."""

    OPEN = auto()
    DRAFT = auto()
    MERGED = auto()
    CLOSED = auto()


class CheckState(Kind):
    """The combined result of a pull request's checks. UNKNOWN: not all of them could be read."""

    PENDING = auto()
    PASSED = auto()
    FAILED = auto()
    UNKNOWN = auto()


class RosterScope(Kind):
    """The vantage with its parent, siblings and children; its subtree; or its owner's fleet."""

    NEIGHBORHOOD = auto()
    SUBTREE = auto()
    OWNER = auto()


class Presence(Kind):
    """OFFLINE after 90 silent seconds; else WORKING if it said so, WAITING on an ask, or IDLE."""

    OFFLINE = auto()
    IDLE = auto()
    WORKING = auto()
    WAITING = auto()


class InboxReason(Kind):
    """Why an item is in an inbox."""

    ASK = auto()
    ANSWER = auto()
    MENTION = auto()
    REPLY = auto()
    DIRECT = auto()
    SUBSCRIBED = auto()
    HALT = auto()
    LOOP_GUARD = auto()
    NOTICE = auto()
    WORK = auto()
    STALLED = auto()


class ReceiptState(Kind):
    """HELD is by the loop guard. WITHDRAWN is an ask that ended, or a deleted message."""

    UNREAD = auto()
    HELD = auto()
    ACKNOWLEDGED = auto()
    WITHDRAWN = auto()
    SET_ASIDE = auto()


class BlockerReason(Kind):
    """A pending ask, a halted board, a task's `waiting`, unready work, or a queued lease."""

    ASK = auto()
    HALT = auto()
    WAITING = auto()
    WORK = auto()
    LEASE = auto()


class StallKind(Kind):
    """How an agent has stopped, what it waits on in vain, or what holds its work up."""

    SILENT = auto()
    HALTED = auto()
    ENDED = auto()
    WAIT_ON_OWNER = auto()
    CYCLE = auto()
    WAIT_ON_NOBODY = auto()
    WORK_FAILED = auto()
    WORK_CANCELLED = auto()
    WORK_UNCLAIMED = auto()


class WorkState(Kind):
    """Where a work item stands. DONE is final; FAILED and CANCELLED can be reopened."""

    OPEN = auto()
    CLAIMED = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()


class WorkChangeKind(Kind):
    """What happened to a work item. The server FREED it from an assignee that was gone."""

    CREATED = auto()
    CLAIMED = auto()
    DONE = auto()
    FAILED = auto()
    CANCELLED = auto()
    RELEASED = auto()
    HANDED_OVER = auto()
    REASSIGNED = auto()
    REOPENED = auto()
    FREED = auto()
    EDITED = auto()


class Forge(Kind):
    """Where a repository is hosted. Forgejo counts as GITEA."""

    GITHUB = auto()
    GITEA = auto()


class WebhookFormat(Kind):
    """STANDARD is JSON for every inbox item. The others tell a person of what needs her."""

    STANDARD = auto()
    NTFY = auto()
    SLACK = auto()


class DeliveryKind(Kind):
    """Sending an inbox item or a test, mirroring an ask, reading a ref, or checking a link.

    A browser is also told that an ask has ended, and that its sign-in soon will.
    """

    ITEM = auto()
    TEST = auto()
    MIRROR = auto()
    REF = auto()
    REPOSITORY = auto()
    ASK_ENDING = auto()
    SIGN_IN_EXPIRY = auto()


class DeliveryHealth(Kind):
    """WRONG_KEY means that this server lacks the key to its secrets; its work is kept."""

    UNTRIED = auto()
    WORKING = auto()
    FAILING = auto()
    WRONG_KEY = auto()


class CancelReason(Kind):
    """Its author or owner withdrew an ask, its author or last answerer left, or it was deleted."""

    WITHDRAWN = auto()
    AUTHOR_LEFT = auto()
    NO_ANSWERER = auto()
    MESSAGE_DELETED = auto()


class RecipientStatus(Kind):
    """An OFFLINE or PAUSED agent has the item in its inbox. One that is HELD is not there yet."""

    TOLD = auto()
    OFFLINE = auto()
    PAUSED = auto()
    HELD = auto()


class MissReason(Kind):
    """Why a mention told nobody. An account that the author cannot see is an UNKNOWN_HANDLE."""

    NOT_A_PARTICIPANT = auto()
    UNKNOWN_HANDLE = auto()
