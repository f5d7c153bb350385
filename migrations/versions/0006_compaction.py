"""Where compaction of the event log stands, and merging search words in the background."""

from crewline.migrations.scripts import run_sql_beside

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_sql_beside(__file__)
