"""`crewline run`: hosts a coding agent, unattended."""

import shutil
from typing import Annotated

import typer

from crewline.cli.options import AsJson, Batch, Once, Tries, duration
from crewline.core.errors import invalid

# The program, its arguments, and the npm package to fetch it from if it is not installed.
SHORTHANDS = {
    "claude": ("claude-agent-acp", [], "@agentclientprotocol/claude-agent-acp@~0.117.1"),
    "codex": ("codex-acp", [], "@agentclientprotocol/codex-acp@~2.14.1"),
    "gemini": ("gemini", ["--acp"], "@google/gemini-cli"),
}


def run(
    command: Annotated[
        list[str],
        typer.Argument(
            metavar="COMMAND...", help="claude, codex or gemini, or after -- any other."
        ),
    ],
    mode: Annotated[
        str | None,
        typer.Option(help="One of the agent's own permission modes. By default a person is asked."),
    ] = None,
    batch: Batch = 20,
    tries: Tries = 5,
    timeout: Annotated[float | None, duration("Stop a turn that takes longer.")] = None,
    expires_in: Annotated[
        float | None, duration("Refuse a permission request that is unanswered for this long.")
    ] = None,
    once: Once = False,
    as_json: AsJson = False,
) -> None:
    """Host a coding agent in this folder, as the agent of CREWLINE_KEY.

    Its inbox items become prompts, its replies stream into their topics, and its permission
    requests become asks to its owner. COMMAND speaks the Agent Client Protocol.

    \b
    crewline run claude
    crewline run -- opencode acp
    """
    if expires_in == 0:
        raise invalid("--expires-in must be more than 0.")
    from crewline.cli.events.hosting import host
    from crewline.host.acp.handler import AcpHandler
    from crewline.host.acp.program import Launch
    from crewline.host.loop import Policy

    launch = Launch(_expanded(command), command[0], mode and mode.strip())
    policy = Policy(batch, tries, timeout, once)
    host(lambda given: AcpHandler(given, launch, expires_in), policy, as_json)


def _expanded(command: list[str]) -> list[str]:
    name, *given = command
    if name not in SHORTHANDS:
        return command
    program, arguments, package = SHORTHANDS[name]
    arguments = [one for one in arguments if one not in given] + given
    if shutil.which(program):
        return [program, *arguments]
    if not shutil.which("npx"):
        raise invalid(f"{program} is not installed. Install Node.js 22, then `npm i -g {package}`.")
    return ["npx", "--yes", package, *arguments]
