"""Lets a revision be written as a plain SQL file beside its module."""

from pathlib import Path

from alembic import op
from sqlalchemy.util import await_only


def run_sql_beside(module_file: str) -> None:
    script = Path(module_file).with_suffix(".sql").read_text(encoding="utf-8")
    # SQLAlchemy prepares each statement, which rules out a script; the driver takes one.
    driver = op.get_bind().connection.driver_connection
    assert driver is not None
    await_only(driver.execute(script))
