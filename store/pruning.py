"""Removing bookkeeping that has served its purpose.

A step is one statement over a bounded number of rows, so it holds no lock across a round trip, and
any number of servers may take steps at once. It returns whether more may be due.

Pruned here: handled inbox items, the loop guard's old counts, expired challenges and uploads, and
events that later ones replace. Expired credentials and failed attempts, finished and failed jobs,
unused forge refs, ended leases and overtaken read marks are removed by their own modules.

Kept, because a promise rests on them: `idempotency_keys` and `work_idempotency_keys` (keys do not
expire), `revocations` (a restore of any older backup reads them), other events (cursors last), and
for as long as their message, `folded_receipts`, `missed_mentions` and `ask_replies`.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from crewline.store.database import Db
from crewline.store.events import log

Step = Callable[[Db], Awaitable[bool]]

_ROWS_A_STEP = 2_000


async def _prune(table: str, db: Db) -> bool:
    return bool(await db.value(f"SELECT prune_{table}($size)", size=_ROWS_A_STEP))


STEPS: list[Step] = [
    log.compact,
    log.forget_expired,
    *(partial(_prune, table) for table in ("inbox_items", "loop_counts", "challenges", "uploads")),
]
