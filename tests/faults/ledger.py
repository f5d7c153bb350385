"""What the clients did and saw, with times from the one clock that they share."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

STREAM_STEPS = "streamed pieces and ends of streams"
BYSTANDER, ANY_WRITE = "a bystander", "any write"


@dataclass(slots=True)
class Post:
    """An acknowledged one. Its text is unique, and is its idempotency key too."""

    id: str
    channel: str
    position: int
    author: str
    text: str
    first_sent: float
    later_steps: int = 0  # of a stream: its pieces and its end


@dataclass(slots=True)
class Answer:
    ask: str
    post: Post
    by: str
    text: str
    heard: str | None = None  # what the asker's wait returned


@dataclass(slots=True)
class Visit:
    """One stay in a channel. Each change took effect between its sending and its reply."""

    add_sent: float
    added: float
    remove_sent: float = inf
    removed: float = inf

    @property
    def is_open(self):
        return self.removed == inf


class Delivery(NamedTuple):
    kind: str
    cursor: str
    subject: str  # a message, or for ChannelLeft a channel
    at: float


@dataclass
class Ledger:
    members: dict[str, set[str]] = field(default_factory=dict)  # for the whole run, by channel
    visits: dict[tuple[str, str], list[Visit]] = field(default_factory=dict)  # by handle, channel
    posts: dict[str, Post] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    deliveries: dict[str, list[Delivery]] = field(default_factory=lambda: defaultdict(list))
    counts: Counter = field(default_factory=Counter)
    surprises: list[str] = field(default_factory=list)  # replies that no client should get
    longest_waits: dict[tuple[str, str], float] = field(default_factory=dict)  # by fault, waiter

    @property
    def writes(self):
        return len(self.posts) + len(self.answers) + self.counts[STREAM_STEPS]

    def note_wait(self, fault, waiter, seconds):
        self.longest_waits[fault, waiter] = max(seconds, self.longest_waits.get((fault, waiter), 0))
