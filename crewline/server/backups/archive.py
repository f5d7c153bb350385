"""The backup file. It is a stored format: see docs/backups.md before changing it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel

from crewline.core.errors import StartupError
from crewline.server.files import whole_file

VERSION = 1
MANIFEST = "manifest.json"
_OBJECTS = "attachments/"
CHUNK_BYTES = 1024 * 1024


class Header(BaseModel):
    """What every version of the format has."""

    format: Literal["crewline-backup"]
    version: int


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int

    @property
    def member(self) -> str:
        return f"tables/{self.name}.copy"


class Manifest(Header):
    created_at: AwareDatetime
    revision: str
    tables: list[Table]
    sequences: dict[str, int | None]  # the last value given out
    secret_key: str | None
    secret_key_id: str | None
    lost_attachments: list[int] = []  # which their bucket no longer had

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)


@contextmanager
def writing(path: Path) -> Iterator[ZipFile]:
    with (
        blaming(path, "write"),
        whole_file(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        yield archive


@contextmanager
def reading(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Checks the whole file first, so that a bad one changes nothing."""
    with blaming(path, "read"):
        file = path.open("rb")
    with file:
        try:
            archive = ZipFile(file)
            text = archive.read(MANIFEST)
            if (version := Header.model_validate_json(text).version) > VERSION:
                raise StartupError(
                    f"{path} was written by a newer Crewline (format {version}): upgrade Crewline."
                )
            manifest = Manifest.model_validate_json(text)
            for table in manifest.tables:
                # Reading a member to its end also checks its CRC.
                if sum(map(rows_in, chunks(archive, table.member))) != table.rows:
                    raise BadZipFile
            for name in archive.namelist():
                if name.startswith(_OBJECTS):
                    sum(map(len, chunks(archive, name)))
        except (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError):
            raise StartupError(
                f"{path} is not a Crewline backup, or is cut short or damaged. Nothing was changed."
            ) from None
        yield archive, manifest


def object_member(number: int) -> str:
    return f"{_OBJECTS}{number}"


def chunks(archive: ZipFile, name: str, size: int = CHUNK_BYTES) -> Iterator[bytes]:
    with archive.open(name) as member:
        while chunk := member.read(size):
            yield chunk


def rows_in(chunk: bytes) -> int:
    """COPY escapes every other line feed."""
    return chunk.count(b"\n")


@contextmanager
def blaming(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(f"Cannot {action} {path}: {error.strerror}.") from error
