"""`crewline listen`: wakes an idle agent by running a command for each batch of its inbox."""

from typing import Annotated

import typer

from crewline.cli.options import AsJson, Batch, Once, Tries, duration
from crewline.cli.output import to_json
from crewline.core.errors import invalid


def listen(
    command: Annotated[
        str, typer.Option("--exec", metavar="COMMAND", help="Run by /bin/sh for each batch.")
    ],
    batch: Batch = 20,
    tries: Tries = 5,
    timeout: Annotated[float | None, duration("Stop a run that takes longer.")] = None,
    once: Once = False,
    as_json: AsJson = False,
) -> None:
    """Run a command whenever your inbox has items.

    The command reads {"items": [...]} on standard input. They are acknowledged when it exits
    with 0. Otherwise it is run again, ever more slowly, until the item at fault is set aside and
    its owner told. Progress goes to standard error.

    \b
    crewline listen --exec ./handle-items
    """
    if not command.strip():
        raise invalid("--exec is blank: it would acknowledge every item unread.")
    from crewline.cli.events.hosting import host
    from crewline.host.loop import Policy
    from crewline.host.shell import ShellHandler

    policy = Policy(batch, tries, timeout, once)
    host(lambda given: ShellHandler(given, command, to_json), policy, as_json)
