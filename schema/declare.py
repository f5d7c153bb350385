"""Short ways to declare described types and fields over the store's rows."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import strawberry

T = TypeVar("T")
C = TypeVar("C", bound=type)

# What a nested field's resolver returns: the batch's result, or None when there is no key.
Loaded = Awaitable[T | None] | None


def _description(of: object) -> str:
    return " ".join((inspect.getdoc(of) or "").split())


def output(stands_in: type | None = None, row_cost: int = 0) -> Callable[[C], C]:
    """An object type, described by its docstring. A union's members name their row class.

    `row_cost` is for a type whose rows hold much text, which is loaded whatever is selected.
    """

    def declare(cls: C) -> C:
        cls.row_cost = row_cost  # type: ignore[attr-defined]
        if stands_in is not None:
            cls.row_class = stands_in  # type: ignore[attr-defined]
            cls.is_type_of = staticmethod(lambda row, _: type(row) is stands_in)  # type: ignore[attr-defined]
        return strawberry.type(cls, description=_description(cls))

    return declare


def input_type(cls: C) -> C:
    return strawberry.input(cls, description=_description(cls))


def field(description: str, **options: Any) -> Any:
    return strawberry.field(description=description, **options)


def long_text(description: str) -> Any:
    """A plain field whose length counts against the size of a reply."""
    return field(description, metadata={"long": True})


def resolved(
    graphql_type: object, *, name: str | None = None, **metadata: object
) -> Callable[[Callable[..., Any]], Any]:
    """A field whose resolver returns rows, described by its docstring.

    `shared=True` declares the result the same for all who see the parent, which lets subscribers
    share a rendering. `cost` and `size` weigh the field against the cost cap, and
    `characters(row, **arguments)` says how much text it is about to load.
    """
    return lambda resolver: strawberry.field(
        resolver,
        name=name,
        graphql_type=graphql_type,
        description=_description(resolver),
        metadata=metadata,
    )


def about(description: str) -> Any:
    """Describes an argument: `Annotated[int, about("...")]`."""
    return strawberry.argument(description=description)


def later(module: str) -> Any:
    """For a type whose module imports this one: `Annotated["Channel", later("channels")]`."""
    return strawberry.lazy(f"crewline.schema.{module}")


def id_field() -> Any:
    return field("Unique on the server, and never reused.")


First = Annotated[int, about("The page size. Anything above the maximum is clamped.")]
After = Annotated[str | None, about("Start after this cursor.")]
Handle = Annotated[str, about("An account's handle, in any case, with or without @.")]
ChannelId = Annotated[strawberry.ID, about("A channel's id.")]
MessageId = Annotated[strawberry.ID, about("A message's id.")]
AskId = Annotated[strawberry.ID, about("An ask's id.")]
InTopic = Annotated[str | None, about("Only this topic, by name.")]
InOrganization = Annotated[strawberry.ID | None, about("Only in this organization.")]
ByAuthor = Annotated[str | None, about("Only by the account with this handle.")]
WaitSeconds = Annotated[int, about("How long to wait for it, at most 300.")]
