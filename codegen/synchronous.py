"""The blocking client, made from the asynchronous one by dropping `async` and `await`."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import unasync

from codegen import ROOT, header

SOURCE = ROOT / "crewline" / "client" / "asynchronous"
TARGET = SOURCE.with_name("synchronous")

_RENAMED = {SOURCE.name: TARGET.name, "async_io": "sync_io", "aclosing": "closing"}


def modules() -> dict[Path, str]:
    """The source of each module, by its path."""
    sources = sorted(SOURCE.glob("*.py"))
    # AsyncClient becomes Client, where unasync would make it SyncClient.
    classes = {name for one in sources for name in re.findall(r"\bAsync[A-Z]\w*", one.read_text())}
    renamed = _RENAMED | {name: name.removeprefix("Async") for name in classes}
    with TemporaryDirectory() as folder:
        rule = unasync.Rule(str(SOURCE), folder, renamed)  # type: ignore[no-untyped-call]
        unasync.unasync_files(list(map(str, sources)), [rule])  # type: ignore[no-untyped-call]
        return {
            TARGET / one.name: header(one) + Path(folder, one.name).read_text() for one in sources
        }
