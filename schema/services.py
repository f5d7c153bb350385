"""What all requests of one process share."""

from time import monotonic

from crewline.core.batching import Batcher
from crewline.core.names import BOOTSTRAP_ADMIN
from crewline.core.rates import WriteLimiter
from crewline.core.settings import Settings
from crewline.live.hub import Hub
from crewline.store.accounts import accounts, callers, credentials
from crewline.store.accounts.callers import Caller, hash_secret
from crewline.store.batches import WriteQueue
from crewline.store.bucket import Bucket
from crewline.store.database import Database
from crewline.store.messages.streaming import Pacer

_RECENT_SECONDS = 1.0


class Services:
    def __init__(self, settings: Settings, database: Database, hub: Hub, secret: bytes) -> None:
        self.settings = settings
        self.database = database
        self.hub = hub
        self.secret = secret
        self.bucket = Bucket.of(settings)
        self.queue = WriteQueue(database)
        self.stream_pacer = Pacer()
        self._recent: dict[str, Caller] = {}
        self._recent_until = 0.0
        self.write_limiter = WriteLimiter(settings.writes_per_minute)
        self._callers = Batcher(self._look_up_callers)
        self._by_credential = Batcher[int, Caller](
            lambda ids: database.run_reserved(callers.by_credential, ids)
        )

    async def identify(self, token: str) -> Caller | None:
        """Asks the database every time; requests that arrive together share one statement."""
        return await self._callers.get(hash_secret(token))

    async def identify_writer(self, token: str) -> Caller | None:
        """For batched writes, which check the credential themselves: saves them a round trip."""
        if (now := monotonic()) > self._recent_until:
            self._recent, self._recent_until = {}, now + _RECENT_SECONDS
        if (caller := self._recent.get(token)) is None:
            caller = await self.identify(token)
            if caller and not caller.paused:
                self._recent[token] = caller
        return caller

    async def identify_again(self, caller: Caller) -> Caller | None:
        """The caller as it is now, or None if its credential has ended."""
        if caller.credential_id is None:
            return caller
        return await self._by_credential.get(caller.credential_id)

    async def identify_local(self) -> Caller:
        return await self.database.run_reserved(callers.bootstrap_admin)

    async def first_sign_in_code(self) -> str | None:
        """A way in as the bootstrap admin, until there is another user."""
        if not await self.database.run(accounts.has_only_bootstrap_admin):
            return None
        admin = await self.identify_local()
        return (await self.database.transact(credentials.create_code, admin, BOOTSTRAP_ADMIN)).code

    async def _look_up_callers(self, hashes: list[bytes]) -> dict[bytes, Caller]:
        found = await self.database.run_reserved(callers.by_secret_hash, hashes)
        if any(caller.last_seen_due for caller in found.values()):
            await self.database.run_reserved(callers.record_last_seen, found.values())
            self.hub.announce()
        return found
