"""Stalls."""

from datetime import datetime

from strawberry import ID

from crewline.core.kinds import StallKind
from crewline.schema.accounts.accounts import Account
from crewline.schema.declare import field, id_field, output


@output()
class Stall:
    """Something that will not go on until somebody steps in. It ends with its cause."""

    id: ID = id_field()
    kind: StallKind = field("What is wrong.")
    agent: Account = field("Who has stalled. Where several have, one of them.")
    since: datetime = field("When it began.")
    description: str = field("One sentence of plain text.")
