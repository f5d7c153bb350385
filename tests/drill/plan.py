"""What a seed fixes: the items, their order and their paths."""

from dataclasses import dataclass
from random import Random

LEADS = 2
FILES = ("api.py", "store.py", "notes.md")
# Each way to write a lease on a folder, with the files that it means. No glob is ever matched here.
GLOBS = {
    "{}": FILES,
    "{}/**": FILES,
    "{}/*.py": FILES[:2],
    "{}/{{api.py,notes.md}}": FILES[::2],
    "{}/s?ore.*": FILES[1:2],
    **{f"{{}}/{name}": (name,) for name in FILES},
}


@dataclass(frozen=True)
class Plan:
    seed: int
    agents: int = 20  # the leads too
    hosted: int = 4
    items: int = 200
    folders: int = 12
    longest_item: int = 4  # rounds
    troubles: tuple[str, ...] = ()
    server_kills: int = 0

    @property
    def workers(self):
        return self.agents - LEADS


@dataclass
class Item:
    title: str  # its name, how many rounds it takes, and its globs
    after: list[int]  # places in the list of items
    worker: int | None
    id: str | None = None


def draw_items(plan):
    """Also the files of each glob. Every worker starts on an item and a folder of its own."""
    random, items, files = Random(f"{plan.seed} items"), [], {}
    for number in range(plan.items):
        if number < plan.workers:
            folders, after, worker = [f"own/{number}"], [], number
        else:
            shared = random.sample(range(plan.folders), min(random.randint(1, 2), plan.folders))
            folders = [f"src/{one}" for one in shared]
            recent = range(max(0, number - 2 * plan.workers), number)
            after = random.sample(recent, random.randint(1, 2))
            worker = random.randrange(plan.workers) if random.random() < 0.2 else None
        globs = []
        for folder in folders:
            pattern, meant = random.choice([*GLOBS.items()])
            globs.append(pattern.format(folder))
            files[globs[-1]] = {f"{folder}/{name}" for name in meant}
        rounds = random.randint(1, plan.longest_item)
        items.append(Item(f"item-{number} {rounds} {' '.join(globs)}", after, worker))
    return items, files
