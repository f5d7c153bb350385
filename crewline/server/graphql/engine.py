"""Prepares requests, keeping what it learns of each document, and runs them."""

import logging
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import orjson
import strawberry
from cachetools import LRUCache
from graphql import OperationType
from graphql.execution.values import VariableValues

from crewline.core.errors import invalid
from crewline.core.settings import Settings
from crewline.server.counters import counters
from crewline.server.graphql.compiler import Compiler
from crewline.server.graphql.cost import cost
from crewline.server.graphql.documents import Operation, read_operation
from crewline.server.graphql.errors import Json, shown
from crewline.server.graphql.execution import Complete, Run
from crewline.server.graphql.plan import Field, Planner, descendants

logger = logging.getLogger("crewline.operations")

CACHE_BYTES = 32 * 1024 * 1024
BYTES_PER_FIELD = 2_000  # planned and compiled
# How far a reply may outgrow the cost cap, when its unpaged lists are longer than assumed.
OVERRUN = 4


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    operation: Operation
    fields: list[Field]
    # A mutation's root fields run one after another; those of a query together, after any that
    # is declared `runs_first`.
    stages: list[tuple[Complete, list[Field]]]
    highest_cost: int  # whatever the variables are
    may_wait: bool
    is_batched: bool  # it only makes writes that check the credential in their own statement
    counted_as: str  # in the metrics, where a wait must not pass for a slow query
    size: int  # roughly, in bytes


@dataclass(slots=True)
class Request:
    """A valid operation with its variables, within the limits and ready to run."""

    engine: "Engine"
    plan: Plan
    variables: VariableValues
    key: tuple[object, ...]  # equal for requests that have the same plan
    kind: OperationType

    def start(self, context: object) -> Run:
        engine = self.engine
        return Run(engine.core, self.plan.operation, self.variables, context, engine.allowance)

    async def execute(self, context: object) -> Json:
        """The reply to a query or mutation, for orjson: it may hold datetimes."""
        began = perf_counter()
        run = self.start(context)
        data: Json = {field.key: None for field in self.plan.fields}
        for complete, fields in self.plan.stages:
            part = complete(None, run, None, None)
            await run.settle()
            if run.finish(part, fields) is None or run.allowance < 0:
                reply = run.reply(None)
                break
            data |= part
        else:
            reply = run.reply(data)
        seconds = perf_counter() - began
        counters.operation(self.plan.counted_as, seconds)
        if logger.isEnabledFor(logging.INFO):
            self._log(context, reply, seconds)
        return reply

    def _log(self, context: Any, reply: Json, seconds: float) -> None:
        """Only the schema's names: an alias or an operation's name is the caller's text."""
        details = {
            "fields": sorted({field.nodes[0].name.value for field in self.plan.fields}),
            "account": context.identity and str(context.identity.id),
            "errors": sorted({error["extensions"]["code"] for error in reply.get("errors", ())}),
            "ms": round(seconds * 1000, 2),
        }
        logger.info(self.plan.counted_as, extra={"details": details})


class Engine:
    def __init__(self, schema: strawberry.Schema, settings: Settings) -> None:
        self.schema = schema
        self.core = schema._schema
        self.settings = settings
        self.allowance = OVERRUN * settings.max_query_cost
        self._compiler = Compiler(schema)
        self._cache: LRUCache[tuple[object, ...], Any] = LRUCache(
            CACHE_BYTES, lambda kept: kept.size
        )

    async def execute(
        self,
        document: str,
        variables: Json | None = None,
        context: object = None,
        operation_name: str | None = None,
    ) -> Json:
        """The reply that HTTP would give to this query or mutation, as plain JSON values."""
        try:
            request = self.prepare(document, variables, operation_name)
            if request.kind is OperationType.SUBSCRIPTION:
                raise invalid("A subscription needs a websocket or server-sent events.")
            reply: Json = orjson.loads(orjson.dumps(await request.execute(context)))
        except Exception as error:
            reply = {"errors": shown(error)}
        return reply

    def prepare(self, document: str, variables: Json | None, name: str | None) -> Request:
        """Raises BadRequest or Refusal. No resolver has run by then."""
        key: tuple[object, ...] = (document, name)
        operation: Operation = self._kept(key) or self._keep(
            key, read_operation(self.core, self.settings, document, name)
        )
        values = operation.variables.read(variables or {})
        key += (tuple([values.coerced.get(switch) for switch in operation.switches]),)
        plan: Plan = self._kept(key) or self._keep(key, self._plan(operation, values))
        cap = self.settings.max_query_cost
        if plan.highest_cost > cap and (estimate := cost(plan.fields, values.coerced)) > cap:
            raise invalid(
                f"The operation's cost is {estimate:,}, and the limit is {cap:,}."
                " Ask for smaller pages with `first`, or for fewer fields and aliases."
            )
        return Request(self, plan, values, key, operation.node.operation)

    def _plan(self, operation: Operation, values: VariableValues) -> Plan:
        planner = Planner(self.core, operation, values, self.settings.max_query_depth)
        fields = planner.root_fields()
        if operation.node.operation is OperationType.MUTATION:
            groups = [[field] for field in fields]
        else:
            early = [field for field in fields if field.metadata("runs_first", False)]
            rest = [field for field in fields if field not in early]
            groups = [early, rest] if early and rest else [fields]
        may_wait = any(
            argument.name.value == "waitSeconds"
            for field in descendants(fields)
            for argument in field.nodes[0].arguments or ()
        )
        return Plan(
            operation,
            fields,
            stages=[(self._compiler.root(group), group) for group in groups],
            highest_cost=cost(fields, None),
            may_wait=may_wait,
            is_batched=all(field.metadata("batched", False) for field in fields),
            counted_as="wait" if may_wait else operation.node.operation.value,
            size=operation.size + BYTES_PER_FIELD * planner.steps,
        )

    def _kept(self, key: tuple[object, ...]) -> Any:
        try:
            return self._cache[key]
        except KeyError:
            return None

    def _keep(self, key: tuple[object, ...], made: Operation | Plan) -> Any:
        if made.size <= CACHE_BYTES:
            self._cache[key] = made
        return made
