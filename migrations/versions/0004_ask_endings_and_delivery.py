"""Why asks were cancelled, replies to asks, mentions that reached nobody, and reindexing."""

from crewline.migrations.scripts import run_sql_beside

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run_sql_beside(__file__)
