"""Warning a coding agent off files that another account holds a lease on."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from crewline.client.checkouts import checkout_at
from crewline.client.types import LeaseConflict
from crewline.presentation.work import conflict_sentence

CHECK_SECONDS = 3  # a lease is advisory, so an edit never waits long for the server
ADVICE = (
    "Work on something else, ask the holder, or queue with the `lease` tool. If you must edit it"
    " now, try again: you are stopped only once."
)


def by_scope(paths: Iterable[str], folder: Path) -> dict[str, list[str]]:
    """Each as a lease names it. Those outside any git checkout are left out."""
    found = defaultdict(list)
    for path in {(folder / one).resolve() for one in paths}:
        if (checkout := checkout_at(path.parent)) and path.is_relative_to(checkout.top):
            found[checkout.scope].append(path.relative_to(checkout.top).as_posix())
    return found


def warning(conflicts: Iterable[LeaseConflict]) -> str:
    return "\n".join([*map(conflict_sentence, conflicts), ADVICE])
