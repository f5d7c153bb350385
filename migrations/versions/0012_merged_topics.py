"""Topics that were merged into others."""

from crewline.migrations.scripts import run_sql_beside

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_sql_beside(__file__)
