"""The PostgreSQL that runs inside the data folder when no other is named."""

from crewline.server.postgres.cluster import BINARIES, running_postgres
from crewline.server.postgres.supervisor import embedded_postgres

__all__ = ["BINARIES", "embedded_postgres", "running_postgres"]
