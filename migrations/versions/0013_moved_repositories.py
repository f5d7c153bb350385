"""What the forge has said of a link: its repository's new name, and its token's limits."""

from crewline.migrations.scripts import run_sql_beside

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    run_sql_beside(__file__)
