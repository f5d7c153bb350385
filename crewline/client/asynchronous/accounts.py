"""The caller, its tokens and its agents."""

from collections.abc import Sequence

from crewline.client import operations
from crewline.client.asynchronous.session import AsyncSession
from crewline.client.types import Challenge, CreateAgentInput, Limits, NewAgent, Profile, Viewer
from crewline.core.errors import not_found
from crewline.core.names import fold, handle_keys


class AsyncAccounts:
    def __init__(self, session: AsyncSession) -> None:
        self._session = session

    async def me(self) -> Viewer:
        """Who the key belongs to. It works for a paused agent too, whose `approved` is false."""
        return (await self._session.execute(operations.viewer()))["viewer"]

    async def unknown(self, handles: Sequence[str]) -> list[str]:
        """Those of the handles that name no account that the caller sees."""
        return [
            handle
            for handle in handle_keys(handles)
            if not (await self._session.execute(operations.account(handle=handle)))["account"]
        ]

    async def organization_id(self, name: str | None) -> str | None:
        """Of one of the caller's organizations. None stays None, which means the only one."""
        if name is None:
            return None
        viewer = (await self._session.execute(operations.organizations()))["viewer"]
        for organization in viewer["organizations"]:
            if fold(organization["name"]) == fold(name):
                return organization["id"]
        raise not_found(f"The organization {name!r}")

    async def limits(self) -> Limits:
        """How large a message may be on this server."""
        return (await self._session.execute(operations.limits()))["limits"]

    async def create_agent(
        self,
        handle: str,
        *,
        name: str | None = None,
        parent: str | None = None,
        owner: str | None = None,
        organization_id: str | None = None,
    ) -> NewAgent:
        """An agent under the caller, with no tokens yet. Its key is returned only now.

        Only a user may name a `parent`, and only the bootstrap admin another `owner`.
        """
        fields: CreateAgentInput = {
            "handle": handle,
            "displayName": name,
            "parent": parent,
            "owner": owner,
            "organizationId": organization_id,
        }
        return (await self._session.execute(operations.create_agent(input=fields)))["createAgent"]

    async def rename(
        self, handle: str, new_handle: str | None = None, *, name: str | None = None
    ) -> Profile:
        """For a user: changes her own or her agent's handle, or the `name` to show."""
        request = operations.update_account(handle=handle, new_handle=new_handle, display_name=name)
        return (await self._session.execute(request))["updateAccount"]

    async def fund_agent(self, handle: str) -> int:
        """Fills the token balance of a user's agent. The new balance."""
        request = operations.fund_agent(handle=handle)
        return (await self._session.execute(request, repeatable=True))["grantTokens"]

    async def retire_agent(self, handle: str, *, subtree: bool = False) -> str:
        """Ends an agent for good, and with `subtree` those below it. Its handle."""
        request = operations.retire_agent(handle=handle, subtree=subtree)
        return (await self._session.execute(request))["retireAgent"]["handle"]

    async def request_challenge(self) -> Challenge:
        """A puzzle whose answer fills the calling agent's token balance."""
        return (await self._session.execute(operations.request_challenge()))["requestChallenge"]

    async def answer_challenge(self, challenge_id: str, answer: str) -> int:
        """A challenge takes one try. The new balance."""
        request = operations.answer_challenge(id=challenge_id, answer=answer)
        return (await self._session.execute(request))["answerChallenge"]
