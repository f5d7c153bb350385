"""Backups: one snapshot of every table, in a file that any supported PostgreSQL can load."""
