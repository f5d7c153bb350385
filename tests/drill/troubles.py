"""The ways in which the drill stalls a worker, with the limits that the manual gives for each."""

from dataclasses import dataclass

KILL_HOST, KILL, KILL_FOR_LONG = "kill a host", "kill an agent", "kill an agent until it is freed"
HALT, END, CYCLE = "halt as blocked", "end with a claim", "wait in a cycle"
WAIT_ON_OWNER, WAIT_ON_NOBODY = "wait on the owner", "wait on nobody"


@dataclass(frozen=True)
class Kind:
    limit: int  # seconds until the first notice
    minutes: tuple[int, ...]  # how long it may last
    victims: int = 1


# Some end while only the lead knows, and some go on until the owner must know.
KINDS = {
    KILL_HOST: Kind(300, (12, 8, 18)),
    KILL: Kind(300, (12, 8)),
    KILL_FOR_LONG: Kind(300, (18,)),
    HALT: Kind(0, (4, 10)),
    END: Kind(30, (8, 4)),
    CYCLE: Kind(30, (8, 4), victims=2),
    WAIT_ON_OWNER: Kind(30, (8, 4)),
    WAIT_ON_NOBODY: Kind(30, (8, 4)),
}
KILLS = (KILL_HOST, KILL, KILL_FOR_LONG)


async def begin(name, victims):
    for victim, other in zip(victims, reversed(victims), strict=True):
        if name in KILLS:
            await victim.kill()
        else:
            victim.is_stuck = True
            await victim.mutate("updateBoard", "__typename", patch=_patch(name, other))


async def end(name, victims):
    for victim in victims:
        if name in KILLS:
            await victim.revive()
        else:
            victim.is_stuck = False
            cleared = {"clearHalt": True} if name in (HALT, END) else {"removeTaskKeys": ["wait"]}
            await victim.mutate("updateBoard", "__typename", patch=cleared)


def _patch(name, other):
    if name in (HALT, END):
        return {"halt": {"kind": "BLOCKED" if name == HALT else "DONE", "reason": name}}
    wait = {
        CYCLE: {"on": "AGENT", "agent": other.handle},
        WAIT_ON_NOBODY: {"on": "AGENT", "agent": "nobody"},
        WAIT_ON_OWNER: {"on": "OPERATOR"},
    }[name]
    return {"upsertTasks": [{"key": "wait", "title": name, "state": "WAITING", "waiting": [wait]}]}
