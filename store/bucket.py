"""An S3-compatible bucket, for the bytes of attachments."""

import logging
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from crewline.core.errors import Code, Refusal
from crewline.core.settings import Settings

logger = logging.getLogger(__name__)

_PART_BYTES = 5 * 1024 * 1024  # the least that S3 takes


class MissingObject(Refusal):
    def __init__(self) -> None:
        super().__init__(
            Code.FAILED_PRECONDITION,
            "The attachment's bytes are no longer in the server's bucket. Tell the operator.",
        )


class Bucket:
    def __init__(self, settings: Settings) -> None:
        from obstore.store import S3Store  # only servers with a bucket pay for loading it

        assert settings.s3_bucket and settings.s3_access_key_id and settings.s3_secret_access_key
        name, _, prefix = settings.s3_bucket.strip("/").partition("/")
        endpoint = settings.s3_endpoint or f"https://s3.{settings.s3_region}.amazonaws.com"
        self._store = S3Store(
            name,
            prefix=prefix or None,
            endpoint=endpoint,
            region=settings.s3_region,
            access_key_id=settings.s3_access_key_id,
            secret_access_key=settings.s3_secret_access_key,
            disable_bulk_delete=True,  # not every store has it
            client_options={"allow_http": endpoint.startswith("http:"), "timeout": "120s"},
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=20)},
        )

    @classmethod
    def of(cls, settings: Settings) -> "Bucket | None":
        return cls(settings) if settings.s3_bucket else None

    @staticmethod
    def new_key() -> str:
        """Random, so that deployments and restored copies can share a bucket."""
        return secrets.token_hex(16)

    async def put(self, key: str, chunks: AsyncIterator[bytes], size: int) -> None:
        with _translating_failures():
            in_parts = size > _PART_BYTES
            await self._store.put_async(
                key, chunks, use_multipart=in_parts, chunk_size=_PART_BYTES, max_concurrency=1
            )

    async def read(self, key: str, start: int, end: int) -> bytes:
        with _translating_failures():
            try:
                return bytes(await self._store.get_range_async(key, start=start, end=end))
            except FileNotFoundError:
                raise MissingObject from None

    async def remove(self, keys: list[str]) -> None:
        with _translating_failures():
            for key in keys:
                with suppress(FileNotFoundError):
                    await self._store.delete_async(key)


@contextmanager
def _translating_failures() -> Iterator[None]:
    from obstore.exceptions import BaseError

    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        logger.error("The bucket failed: %s", str(error).partition("\n\nDebug source")[0])
        message = "The store of attachments cannot be reached, or refuses this server. Try again."
        raise Refusal(Code.UNAVAILABLE, message) from None
