"""Linked repositories, webhooks and the outbox that serves both."""

from crewline.migrations.scripts import run_sql_beside

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_sql_beside(__file__)
