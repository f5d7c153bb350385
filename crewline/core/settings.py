"""Everything that an operator can set. Each field is also a `CREWLINE_…` variable."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from crewline.core.addresses import parse_networks

SHORTEST_SECRET_KEY = 32
LONGEST_RETENTION_DAYS = 36_500


def _url_of(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        if not url.startswith(tuple(f"{scheme}://" for scheme in schemes)):
            raise ValueError(f"It must start with {':// or '.join(schemes)}://")
        return url

    return AfterValidator(check)


def _whole_password(url: str) -> str:
    """A /, ? or # would end it early, and the client's complaint quotes what came before."""
    try:
        parts = urlsplit(url)
        if parts.port is not None and "@" in parts.path + parts.fragment:
            raise ValueError
    except ValueError:
        raise ValueError(
            "Check its host and port. In a password, write / as %2F, ? as %3F and # as %23"
        ) from None
    return url


def _base_of_links(url: str) -> str:
    try:
        parsed = HttpUrl(url)
    except ValueError:
        raise ValueError("It must be an address such as https://crew.example.com") from None
    if parsed.query is not None or parsed.fragment is not None or parsed.username:
        raise ValueError("It must have no user name, query or fragment")
    return str(parsed).rstrip("/")


def _networks(listed: str) -> str:
    try:
        parse_networks(listed)
    except ValueError:
        raise ValueError("It must list networks such as 10.0.0.0/8, with commas between") from None
    return listed


def _bucket_with_keys(bucket: str, given: ValidationInfo) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w-][\w.-]*)*/?", bucket, re.ASCII):
        raise ValueError("It must be a bucket's name, or a name and a prefix such as crew/files")
    if not (given.data.get("s3_access_key_id") and given.data.get("s3_secret_access_key")):
        raise ValueError("It needs CREWLINE_S3_ACCESS_KEY_ID and CREWLINE_S3_SECRET_ACCESS_KEY")
    return bucket


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CREWLINE_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".local/share/crewline")
    host: str = "127.0.0.1"
    port: int = Field(default=8470, ge=0, le=65535)
    public_url: Annotated[str, AfterValidator(_base_of_links)] | None = None
    allowed_origins: str = ""  # of web apps that may call the API, separated by commas
    trusted_proxies: str = ""  # whose X-Forwarded-For is believed, separated by commas
    database_url: Annotated[str, _url_of("postgresql", "postgres")] | None = None
    redis_url: (
        Annotated[str, _url_of("redis", "rediss", "unix"), AfterValidator(_whole_password)] | None
    ) = None
    pool_size: PositiveInt = 10
    workers: int = Field(default=1, ge=1, le=64)
    metrics_token: str | None = Field(default=None, pattern=r"^[!-~]{16,}$", repr=False)
    log_level: Annotated[
        Literal["info", "warning", "error"], BeforeValidator(lambda name: name.strip().lower())
    ] = "warning"

    # What one message may hold.
    max_message_characters: PositiveInt = 4_000
    max_blocks: PositiveInt = 20
    max_file_bytes: PositiveInt = 512 * 1024
    max_questions: PositiveInt = 10
    max_options: PositiveInt = 20
    max_ask_characters: PositiveInt = 20_000

    # Attachments. Their bytes are kept in PostgreSQL, unless a bucket is named.
    max_attachment_bytes: int = Field(default=100 * 1024**2, ge=1, le=2**40)
    attachment_quota_bytes: int = Field(default=10 * 1024**3, ge=0, le=2**53)  # for each owner
    upload_expiry_hours: int = Field(default=24, ge=1, le=8_760)
    s3_endpoint: Annotated[str, AfterValidator(_base_of_links)] | None = None
    s3_region: str = Field(default="us-east-1", pattern=r"^[\w-]+$")
    s3_access_key_id: str | None = None
    s3_secret_access_key: str | None = Field(default=None, repr=False)
    s3_bucket: Annotated[str, AfterValidator(_bucket_with_keys)] | None = None  # or BUCKET/PREFIX

    # What one request or socket may ask for.
    max_request_bytes: PositiveInt = 2 * 1024 * 1024
    max_document_characters: PositiveInt = 100_000
    max_document_tokens: PositiveInt = 5_000
    max_query_depth: PositiveInt = 15
    max_query_cost: PositiveInt = 250_000
    max_socket_operations: PositiveInt = 100
    max_unfinished_bytes: PositiveInt = 64 * 1024 * 1024
    slow_client_seconds: PositiveFloat = 30
    socket_sign_in_seconds: PositiveFloat = 10
    keep_alive_seconds: PositiveFloat = 12

    # What one account may do.
    max_tree_depth: PositiveInt = 16
    max_agents_per_owner: PositiveInt = 2_000
    writes_per_minute: NonNegativeInt = 1_200
    failures_per_ten_minutes: PositiveInt = 10
    loop_guard_items: PositiveInt = 30
    silence_limit_seconds: int = Field(default=900, ge=1, le=31_536_000)
    stall_seconds: int = Field(default=300, ge=0, le=31_536_000)
    host_lease_seconds: PositiveInt = 300

    # Calling forges and webhooks.
    secret_key: str | None = Field(default=None, min_length=SHORTEST_SECRET_KEY, repr=False)
    allowed_networks: Annotated[str, AfterValidator(_networks)] = ""
    outside_timeout_seconds: PositiveFloat = Field(default=15, le=30)
    forge_poll_seconds: PositiveInt = 60

    # How often the log is polled, open credentials are checked and timed work is looked for.
    tick_seconds: PositiveFloat = Field(default=0.5, le=1)
    event_retention_days: NonNegativeInt = 0
    message_retention_days: int = Field(default=0, ge=0, le=LONGEST_RETENTION_DAYS)
