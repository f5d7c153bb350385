"""Messages seen past a read mark, and search by date or author."""

from crewline.migrations.scripts import run_sql_beside

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    run_sql_beside(__file__)
