"""Alembic's entry point. `runner.migrate` hands it an open connection."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table_schema="crewline"
)
context.run_migrations()
