"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
import hmac
from collections.abc import Iterator
from itertools import accumulate

import psutil
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from crewline.core.batching import Batcher
from crewline.schema.services import Services
from crewline.server import counters as columns
from crewline.server.counters import counters
from crewline.server.graphql.requests import bearer_token
from crewline.store.disk import DISK_FULL
from crewline.store.events import log

DATABASE_PATIENCE_SECONDS = 2
LONGEST_LAG_SECONDS = 10


def monitoring_routes(services: Services, local: bool) -> list[BaseRoute]:
    async def read_head(_: list[None]) -> dict[None, int]:
        async with asyncio.timeout(DATABASE_PATIENCE_SECONDS):
            head, _unnumbered = await services.database.run_reserved(log.head)
        return {None: head.number}

    # Anybody may call these routes, so calls that come together share one statement.
    heads = Batcher(read_head)

    async def events_so_far() -> int | None:
        """None without a database."""
        try:
            return await heads.get(None)
        except Exception:  # the hub logs the cause
            return None

    async def health(_: Request) -> Response:
        return PlainTextResponse("ok\n")

    async def readiness(_: Request) -> Response:
        if services.database.disk.check_full():
            return PlainTextResponse(f"{DISK_FULL}\n", 503)
        if await events_so_far() is None:
            return PlainTextResponse("The database cannot be reached.\n", 503)
        if (lag := services.hub.lag_seconds) > LONGEST_LAG_SECONDS:
            return PlainTextResponse(f"Live events are {lag:.0f} s behind the log.\n", 503)
        return PlainTextResponse("ok\n")

    async def metrics(request: Request) -> Response:
        if not (local or _is_operator(request, services.settings.metrics_token)):
            return PlainTextResponse(
                "Send CREWLINE_METRICS_TOKEN as a bearer token, or use admin.sock.\n",
                401,
                {"www-authenticate": "Bearer"},
            )
        take_readings(services)
        registry = CollectorRegistry()
        registry.register(_Snapshot(await events_so_far(), services.database.disk.check_full()))
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", health), Route("/readyz", readiness), Route("/metrics", metrics)]


def take_readings(services: Services) -> None:
    counters.row[columns.LISTENERS] = len(services.hub.listeners())
    counters.row[columns.MEMORY] = psutil.Process().memory_info().rss
    counters.row[columns.LOG_LAG] = services.hub.lag_seconds


def _is_operator(request: Request, token: str | None) -> bool:
    given = bearer_token(request.headers.get("authorization"))
    return bool(token and given and hmac.compare_digest(given, token))


class _Snapshot(Collector):
    def __init__(self, events: int | None, disk_full: bool) -> None:
        self._disk_full = disk_full
        self._events = events

    def collect(self) -> Iterator[Metric]:
        yield _durations()
        yield _counter("errors", "GraphQL errors sent.", "code", columns.ERRORS)
        yield _counter("cut_off", "Connections ended for a limit.", "reason", columns.CUT_OFF)
        yield CounterMetricFamily(
            "crewline_worker_restarts", "Workers replaced.", counters.total(columns.WORKER_RESTARTS)
        )
        for name, meaning, value in [
            ("connections", "Open connections.", counters.total(columns.CONNECTIONS)),
            ("listeners", "Open subscriptions and waits.", counters.total(columns.LISTENERS)),
            ("resident_memory_bytes", "Of all processes.", counters.total(columns.MEMORY)),
            ("database_up", "1 if the database answers.", self._events is not None),
            ("database_disk_full", "1 if the database's disk is full.", self._disk_full),
            ("event_log_lag_seconds", "Of the slowest reader.", counters.highest(columns.LOG_LAG)),
            ("event_log_position", "Events ever logged, by all servers.", self._events),
        ]:
            yield GaugeMetricFamily(f"crewline_{name}", meaning, value)


def _durations() -> Metric:
    family = HistogramMetricFamily(
        "crewline_operation_seconds", "Time to execute an operation.", labels=["kind"]
    )
    bounds = [*map(str, map(float, columns.DURATION_BOUNDS)), "+Inf"]
    for kind in columns.KINDS:
        counts = accumulate(map(counters.total, columns.BUCKETS[kind]))
        buckets = list(zip(bounds, counts, strict=True))
        family.add_metric([kind], buckets, counters.total(columns.SECONDS[kind]))
    return family


def _counter(name: str, meaning: str, label: str, by_label: dict[str, int]) -> Metric:
    family = CounterMetricFamily(f"crewline_{name}", meaning, labels=[label])
    for value, column in by_label.items():
        family.add_metric([value], counters.total(column))
    return family
