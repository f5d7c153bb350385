"""`python -m tests.drill`: a night with troubles, and one without. See docs/guarantees.md."""

import argparse
import asyncio
import sys
from collections import Counter
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from crewline.server.postgres import embedded_postgres
from tests.drill.check import ROUND_SECONDS
from tests.drill.night import Night
from tests.drill.plan import Plan
from tests.drill.rig import Rig
from tests.drill.troubles import KINDS
from tests.support.databases import Database

WAVES = 4
SERVER_KILLS = 10


def report(night, findings):
    record = night.record
    replies = Counter(one["what"] for one in record.journal)
    changes = Counter(change["kind"] for one in record.stored.values() for change in one["history"])
    to_owner = sum(one["recipient"] == record.owner for one in record.read.values())
    did = {
        "agents": night.plan.agents,
        "of which under crewline run": night.plan.hosted,
        "minutes of work, by the moved clock": night.rounds_of_work * ROUND_SECONDS // 60,
        "items done": changes["DONE"],
        "claims freed from a dead agent": changes["FREED"],
        "late or repeated finishes refused": replies["was refused"],
        "leases": len({one["lease"] for one in record.journal if "lease" in one}),
        "times that a worker was told to queue": replies["queued"],
        "servers killed": night.server_kills,
        "workers' calls that got no reply": replies["lost a reply"],
        **{f"stalls: {name}": count for name, count in night.struck.items()},
        "alerts read by a lead": len(record.read) - to_owner,
        "alerts read by the owner": to_owner,
    }
    for what, count in did.items():
        print(f"{count:>7,}  {what}")
    print("\nThe check")
    for promise, cases in findings.items():
        print(f"{len(cases):>7,}  {promise}")
        for case in cases[:5]:
            print(f"{'':11}{case}")


async def main(seed, log_file):
    troubled = Plan(2 * seed, troubles=(*KINDS,) * WAVES, server_kills=SERVER_KILLS)
    healthy = replace(troubled, seed=2 * seed + 1, troubles=(), server_kills=0)
    is_broken, hosts_log = False, StringIO()
    with TemporaryDirectory(prefix="crewline-drill-") as folder:
        async with embedded_postgres(Path(folder, "database")) as url:
            rig = Rig(Database("postgres", url), Path(folder))
            try:
                async with rig:
                    for name, plan in {"troubled": troubled, "healthy": healthy}.items():
                        print(f"\nThe {name} night", flush=True)
                        night = Night(rig, plan, partial(print, flush=True))
                        with redirect_stderr(hosts_log):
                            findings = await night()
                        report(night, findings)
                        is_broken |= any(findings.values())
            finally:
                if log_file:
                    log_file.write_text("".join(rig.logs) + hosts_log.getvalue())
    return is_broken


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.drill", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, help="a file for what the servers and hosts logged")
    given = parser.parse_args()
    sys.exit(asyncio.run(main(given.seed, given.log)))
