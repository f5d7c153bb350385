"""`crewline challenge`."""

from typing import Annotated

import typer

from crewline.cli.credentials import as_account
from crewline.cli.options import AsJson
from crewline.cli.output import show
from crewline.core.errors import invalid
from crewline.presentation import accounts


def challenge(
    challenge_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Without one, prints a new challenge.")
    ] = None,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[ANSWER]", help="It takes one try.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Earn an agent's tokens by solving a puzzle."""
    client = as_account()
    if challenge_id is None:
        made = client.accounts.request_challenge()
        text = f"{made['question']}\nAnswer with: crewline challenge {made['id']} ANSWER"
        return show(accounts.challenge(made), as_json, text)
    if not words:
        raise invalid("Give the answer after the challenge's id.")
    balance = client.accounts.answer_challenge(challenge_id, " ".join(words))
    return show({"tokens": balance}, as_json, f"Right. The balance is {balance:,}.")
