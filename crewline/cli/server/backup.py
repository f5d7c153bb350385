"""`crewline backup` and `crewline restore`."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.cli.options import AsJson, setting_flag
from crewline.cli.output import note, show
from crewline.core.database_url import read_database_url
from crewline.core.errors import StartupError

if TYPE_CHECKING:
    from crewline.core.settings import Settings
    from crewline.server.backups.access import Access, AccessReport
    from crewline.server.backups.archive import Manifest

DataDir = Annotated[str | None, setting_flag("FOLDER", "DATA_DIR", "The server's data folder.")]
DatabaseUrl = Annotated[
    str | None, setting_flag("URL", "DATABASE_URL", "A PostgreSQL, in place of the embedded one.")
]


def backup(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A file, or a folder for one named by the time.")
    ] = Path(),
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    replace: Annotated[bool, typer.Option("--replace", help="Write over the file.")] = False,
    without_key: Annotated[
        bool,
        typer.Option("--without-key", help="Leave out the key to forge and webhook secrets."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Save everything to one file. The server may keep running."""
    import asyncio

    from crewline.server.backups.keys import advice_on_saved_key
    from crewline.server.backups.saving import save

    settings = _settings(data_dir, database_url)
    file = file.expanduser()
    if file.is_dir():
        file /= f"crewline-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    if file.exists() and not (replace and file.is_file()):
        raise StartupError(f"{file} exists. Choose another name, or pass --replace for a file.")
    manifest = asyncio.run(save(settings, file, _Progress("Saving"), with_key=not without_key))
    done = f"Saved {manifest.rows:,} rows from {_database(settings)} to {file}."
    advice = advice_on_saved_key(settings, manifest)
    show(_summary(file, manifest, advice), as_json, f"{done}\n{advice}")
    _note_lost(manifest)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `crewline backup`.")],
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase the data there, but keep its revocations.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Load a backup, whole or not at all. Running servers pause, and then carry on."""
    import asyncio

    from crewline.server.backups import restoring

    settings = _settings(data_dir, database_url)
    file = file.expanduser()
    restored = asyncio.run(restoring.restore(settings, file, _Progress("Loading"), replace=replace))
    manifest, access = restored.manifest, restored.access
    done = (
        f"Restored {manifest.rows:,} rows to {_database(settings)},"
        f" as they were at {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC."
    )
    data = _summary(file, manifest, restored.key_advice) | {
        "stillEnded": [asdict(one) for one in access.still_ended],
        "worksAgain": [asdict(one) for one in access.works_again],
    }
    lines = [done, restored.key_advice, *_access_lines(access)]
    show(data, as_json, "\n".join(filter(None, lines)))
    _note_lost(manifest)


def _note_lost(manifest: "Manifest") -> None:
    if lost := len(manifest.lost_attachments):
        note(f"crewline: The backup lacks {lost:,} of the attachments: the bucket had lost them.")


def _access_lines(report: "AccessReport") -> Iterator[str]:
    if report.still_ended:
        yield "Ended since the backup, and still ended:"
        yield from _by_holder(report.still_ended)
    if report.works_again:
        yield "These work again, even if they were ended since the backup. End any that should not:"
        yield from _by_holder(report.works_again)


def _by_holder(listed: "list[Access]") -> Iterator[str]:
    for holder, own in groupby(listed, key=lambda access: access.holder):
        counts = Counter(access.description for access in own)
        parts = (what if count == 1 else f"{what} (x{count})" for what, count in counts.items())
        yield f"  {holder}: {', '.join(parts)}"


class _Progress:
    """A line for each tenth, or after five seconds, which reads as well in a log as on a screen."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._done = self._tenths = 0
        self._shown_at = time.monotonic()

    def __call__(self, rows: int, total: int) -> None:
        self._done += rows
        percent = 100 * self._done // total
        if percent // 10 > self._tenths or time.monotonic() - self._shown_at > 5:
            self._tenths, self._shown_at = percent // 10, time.monotonic()
            note(f"{self._doing}: {percent}% ({self._done:,} of {total:,} rows)")


def _settings(data_dir: str | None, database_url: str | None) -> "Settings":
    from crewline.cli.server.settings import load_settings

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    return settings.model_copy(update={"data_dir": settings.data_dir.expanduser().absolute()})


def _database(settings: "Settings") -> str:
    if settings.database_url:
        name = read_database_url(settings.database_url).for_driver.get("dbname", "")
        return f"the database {name}".rstrip()
    return f"the database in {settings.data_dir}"


def _summary(file: Path, manifest: "Manifest", advice: str) -> dict[str, object]:
    return {
        "file": str(file),
        "createdAt": manifest.created_at.isoformat(),
        "rows": manifest.rows,
        "holdsSecretKey": manifest.secret_key is not None,
        "lostAttachments": len(manifest.lost_attachments),
        "advice": advice or None,
    }
