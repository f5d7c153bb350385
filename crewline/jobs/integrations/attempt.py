"""What a job works with."""

from dataclasses import dataclass

from crewline.core import sealing
from crewline.core.settings import Settings
from crewline.jobs.integrations.http import Remote
from crewline.store.database import Database
from crewline.store.integrations.outbox import Job


@dataclass(slots=True)
class Attempt:
    job: Job
    database: Database
    settings: Settings
    remote: Remote

    def secrets(self) -> dict[str, str]:
        return sealing.unseal(self.settings, self.job.sealed)

    def page(self, path: str) -> str:
        """A link into the web app."""
        return f"{self.settings.public_url}/#/{path}"
