"""Accounts, channels, messages, asks, boards, inboxes and the event log."""

from crewline.migrations.scripts import run_sql_beside

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_sql_beside(__file__)
