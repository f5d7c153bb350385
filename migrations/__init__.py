"""Alembic revisions for the tables, and the SQL rules that are installed over them."""
