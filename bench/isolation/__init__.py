"""Whether one source of trouble slows the rest, and whether cost stays flat as data piles up.

Each case has a new database and server, with the write limit off so that it can be filled. The
bystander is another user's agent, which posts in its own channel throughout. Where time must pass,
the database's clock is moved. What is kept is measured after `VACUUM FULL`.
"""

from bench.crewline_server import UNLIMITED, crewline_on
from bench.isolation import backlogs, crowds, heavy_requests
from bench.isolation.storage import HURRIED
from bench.machine import Machine
from bench.measure import print_line, print_table
from bench.options import Options

# Each has a new database and server, with these settings. The write limit would slow the filling.
ROWS = {
    "searches": (heavy_requests.searches, UNLIMITED),
    "markup": (heavy_requests.markup, UNLIMITED),
    "files": (heavy_requests.files, UNLIMITED),
    "presence": (crowds.presence, UNLIMITED),
    "inbox": (backlogs.inbox, UNLIMITED),
    "mark-read": (backlogs.mark_read, UNLIMITED),
    "resume": (backlogs.resume, HURRIED),
    "members": (crowds.members, HURRIED),
}


async def run(machine: Machine, options: Options) -> None:
    print_table("Isolation", ["Measure", "Result"], [])
    for row in options.chosen(ROWS):
        measure, settings = ROWS[row]
        await machine.new_database("isolated")
        async with crewline_on(machine.without_redis(), "isolated", settings) as server:
            async for line in measure(server, options):
                print_line(line)
