"""A record of ended credentials, so that a restore does not bring them back."""

from crewline.migrations.scripts import run_sql_beside

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    run_sql_beside(__file__)
