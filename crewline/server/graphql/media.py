"""Choosing a reply's media type from the Accept header."""

from dataclasses import dataclass
from functools import lru_cache

JSON = "application/json"
GRAPHQL_JSON = "application/graphql-response+json"
EVENT_STREAM = "text/event-stream"
HTML = "text/html"

LONGEST_ACCEPT = 500


@dataclass(frozen=True, slots=True)
class Accepted:
    reply: str | None  # the best type for a single reply
    stream: bool
    page: bool


def accepted(header: bytes) -> Accepted:
    return _accepted(header[:LONGEST_ACCEPT])


@lru_cache(maxsize=64)
def _accepted(header: bytes) -> Accepted:
    weights = dict(map(_weighed, (header.decode("latin-1").lower().strip() or "*/*").split(",")))

    def weight(media_type: str) -> float:
        family = media_type.partition("/")[0]
        return weights.get(media_type, weights.get(f"{family}/*", weights.get("*/*", 0)))

    # The newer JSON type and a stream go only to those who name them. The first wins a tie.
    offers = {
        GRAPHQL_JSON: weights.get(GRAPHQL_JSON, 0),
        JSON: weight(JSON),
        EVENT_STREAM: weights.get(EVENT_STREAM, 0),
    }
    best = max(offers, key=offers.__getitem__)
    return Accepted(
        best if offers[best] > 0 else None, weight(EVENT_STREAM) > 0, weights.get(HTML, 0) > 0
    )


def _weighed(entry: str) -> tuple[str, float]:
    media_type, *parameters = (part.strip() for part in entry.split(";"))
    weight = next((each[2:] for each in parameters if each.startswith("q=")), "1")
    try:
        return media_type, float(weight)
    except ValueError:
        return media_type, 1
