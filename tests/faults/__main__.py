"""`python -m tests.faults`: writes through faults, then reconciles. See docs/guarantees.md."""

import argparse
import asyncio
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.faults.rig import SERVERS, Rig
from tests.faults.run import Plan, Run

FEWEST_WRITES_A_FAULT = 100


def report(run, findings, logs):
    ledger = run.ledger
    did = {
        "servers": SERVERS,
        "writers": len(run.crowd.writers),
        "subscribers": len(run.crowd.everybody),
        "seconds of writing": round(run.seconds),
        "acknowledged writes": ledger.writes,
        "of which asks, and as many answers": len(ledger.answers),
        **{f"faults: {kind}": count for kind, count in sorted(run.faults.items())},
        "freezes that caught a transaction with a lock": run.rig.freezes_with_a_lock,
        **dict(sorted(ledger.counts.items())),
        "deliveries": sum(map(len, ledger.deliveries.values())),
        "stack traces in the servers' logs": sum(log.count("Traceback (most") for log in logs),
    }
    print("\nThe run")
    for what, count in did.items():
        print(f"{count:>11,}  {what}")
    print("\nThe longest wait on a spared server, in seconds")
    for (fault, waiter), seconds in sorted(ledger.longest_waits.items()):
        print(f"{seconds:>11.2f}  {fault}: {waiter}")
    print(f"{run.rig.longest_silence:>11.2f}  until a silenced server was ready again")
    print("\nThe reconciliation")
    for promise, cases in findings.items():
        print(f"{len(cases):>11,}  {promise}")
        for case in cases[:3]:
            print(f"{'':15}{case}")


async def main(plan, log_file):
    with TemporaryDirectory(prefix="crewline-faults-") as folder:
        rig = Rig(Path(folder))
        try:
            async with rig:
                run = Run(rig, plan, partial(print, flush=True))
                findings = await run()
        finally:
            if log_file:
                log_file.write_text("".join(rig.logs))
    report(run, findings, rig.logs)
    return any(findings.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--writes", type=int, default=5_000)
    parser.add_argument("--faults", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, help="a file for what the servers logged")
    given = parser.parse_args()
    if given.faults < 0 or given.writes < max(given.faults, 1) * FEWEST_WRITES_A_FAULT:
        parser.error(f"give 0 or more faults, and at least {FEWEST_WRITES_A_FAULT} writes for each")
    sys.exit(asyncio.run(main(Plan(given.writes, given.faults, given.seed), given.log)))
