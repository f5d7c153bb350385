"""Deserted channels, each person's own title for a direct channel, and webhooks' labels."""

from crewline.migrations.scripts import run_sql_beside

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    run_sql_beside(__file__)
