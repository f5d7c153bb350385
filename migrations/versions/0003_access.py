"""What made a credential or a webhook, notices, and ending access that outlived its cause."""

from crewline.migrations.scripts import run_sql_beside

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    run_sql_beside(__file__)
