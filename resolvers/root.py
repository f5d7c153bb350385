"""Joins the root fields into the schema. `scripts/generate` prints it."""

import strawberry
from strawberry.schema.config import StrawberryConfig

from crewline.resolvers import channels, events, fleet, hosts, integrations, push, topics, work
from crewline.resolvers.accounts import accounts, credentials
from crewline.resolvers.messages import asks, inbox, messages
from crewline.schema.events import CommsEvent
from crewline.schema.scalars import SCALARS

_MODULES = (
    credentials,
    accounts,
    channels,
    topics,
    messages,
    asks,
    fleet,
    hosts,
    work,
    inbox,
    integrations,
    push,
    events,
)


def _root(name: str, description: str) -> type:
    parts = [getattr(module, name) for module in _MODULES if hasattr(module, name)]
    return strawberry.type(type(name, tuple(reversed(parts)), {}), description=description)


schema = strawberry.Schema(
    query=_root("Query", "Reads. What is missing or hidden gives null or an empty page."),
    mutation=_root("Mutation", "Writes. A refusal changes nothing and costs nothing."),
    subscription=_root("Subscription", "Live events."),
    types=CommsEvent.__subclasses__(),
    config=StrawberryConfig(scalar_map=SCALARS),
)
