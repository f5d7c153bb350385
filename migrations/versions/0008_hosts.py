"""Hosts' leases, items that are set aside, and stall notices."""

from crewline.migrations.scripts import run_sql_beside

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    run_sql_beside(__file__)
