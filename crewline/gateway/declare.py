"""Turns a function into a tool: its docstring is the description, its parameters the schema."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)

from crewline.client.asynchronous.client import AsyncClient
from crewline.client.questions import written_list
from crewline.client.requests import Json
from crewline.core.errors import invalid

LONGEST_WAIT_SECONDS = 300


@dataclass(frozen=True)
class Call:
    """A tool's first parameter."""

    client: AsyncClient
    url: str  # the server's public address
    id: str | None = None  # the client's name for this call, which a reissued request keeps


class Arguments(BaseModel):
    # A misspelt parameter must not be dropped in silence, and models send ids as numbers.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def about(description: str) -> Any:
    return Field(description=description)


AnyCase = BeforeValidator(
    lambda said: said.strip().lower().replace("-", "_") if isinstance(said, str) else said
)
BlankClears = object()  # marks a parameter to which "" means something


def _as_list(said: object) -> object:
    """Accepts a list that is written as a JSON string, and a single value in place of a list."""
    if isinstance(said, str) and (written := written_list(said)) is not None:
        return _without_nulls(written)
    return [said] if isinstance(said, str | int | dict) else said


Listed = BeforeValidator(_as_list)
Strings = Annotated[list[str], Listed]
Limit = Annotated[int, Field(ge=1)]
Seconds = Annotated[int, Field(ge=0), AfterValidator(lambda wait: min(wait, LONGEST_WAIT_SECONDS))]


class Tool:
    def __init__(
        self,
        function: Callable[..., Awaitable[Json]],
        read_only: bool = False,
        destructive: bool = False,
    ) -> None:
        """A `destructive` tool can end an ask, a membership or an agent."""
        self.function = function
        self.read_only = read_only
        self.destructive = destructive
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        _, *parameters = inspect.signature(function).parameters.values()
        fields: Json = {
            one.name: (one.annotation, ... if one.default is one.empty else one.default)
            for one in parameters
        }
        self.model = create_model(self.name, __base__=Arguments, **fields)
        schema = self.model.model_json_schema()
        self.schema = _slim(schema, schema.pop("$defs", {}))

    def read(self, given: Json) -> Json:
        """Null and blank count as left out: some models fill in every parameter."""
        given = {name: value for name, value in given.items() if not self._is_filler(name, value)}
        try:
            return dict(self.model.model_validate(_without_nulls(given)))
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5]
            ]
            takes = ", ".join(self.model.model_fields) or "nothing"
            raise invalid(f"{'. '.join(problems)}. {self.name} takes: {takes}.") from None

    def _is_filler(self, name: str, value: object) -> bool:
        field = self.model.model_fields.get(name)
        is_optional = field and not field.is_required() and BlankClears not in field.metadata
        return bool(is_optional) and isinstance(value, str) and not value.strip()


def _without_nulls(given: Any) -> Any:
    if isinstance(given, dict):
        return {name: _without_nulls(value) for name, value in given.items() if value is not None}
    return [_without_nulls(one) for one in given] if isinstance(given, list) else given


def _slim(schema: Json, definitions: Json) -> Json:
    """Without titles, null branches and references, which cost tokens and tell a model nothing."""
    schema = dict(schema)
    if branches := schema.pop("anyOf", None):
        [branch] = [one for one in branches if one.get("type") != "null"]
        schema = branch | schema
    if reference := schema.pop("$ref", None):
        schema = definitions[reference.rpartition("/")[2]] | schema
    for noise in ("title", "additionalProperties", "minimum"):
        schema.pop(noise, None)
    if not schema.get("default"):
        schema.pop("default", None)
    if "items" in schema:
        schema["items"] = _slim(schema["items"], definitions)
    if "properties" in schema:
        inner = schema["properties"].items()
        schema["properties"] = {name: _slim(one, definitions) for name, one in inner}
    return schema
