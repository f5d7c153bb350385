"""Signing in and out, passwords and API keys."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

import strawberry
from strawberry import ID

from crewline.core.errors import denied, unauthenticated
from crewline.core.names import handle_key, parse_id
from crewline.core.passwords import hash_password, is_password
from crewline.schema.accounts import ApiKey, NewApiKey, SignIn, SignInCode
from crewline.schema.context import Context, Info
from crewline.schema.declare import Handle, about, resolved
from crewline.store import attempts, credentials, passwords

T = TypeVar("T")

# Many people may share an address, so it may fail more often than one handle.
_ADDRESS_ALLOWANCE_FACTOR = 10


@strawberry.type
class Query:
    @resolved(list[ApiKey])
    @staticmethod
    async def api_keys(info: Info, handle: Handle) -> list[credentials.ApiKey]:
        """The keys of the calling user, or of one of its agents."""
        return await info.context.read(credentials.list_keys, handle)


@strawberry.type
class Mutation:
    @resolved(SignIn, cost=5000)
    @staticmethod
    async def sign_in(
        info: Info, handle: Handle, password: Annotated[str, about("The user's password.")]
    ) -> credentials.SignIn:
        """Signs a user in for 30 days."""
        database = info.context.services.database

        async def attempt() -> credentials.SignIn | None:
            stored = await database.run(passwords.find, handle)
            if await is_password(stored.hash if stored else None, password) and stored:
                return await database.transact(passwords.sign_in, stored)
            return None

        if signed_in := await _guess(info.context, handle, attempt):
            return signed_in
        raise unauthenticated("The handle or the password is wrong.")

    @resolved(bool)
    @staticmethod
    async def sign_out(info: Info) -> bool:
        """Ends the sign-in that makes this call. False for an API key: revoke that instead."""
        return await info.context.write(credentials.sign_out)

    @resolved(bool, cost=5000)
    @staticmethod
    async def set_password(
        info: Info,
        password: Annotated[str, about("At least 8 characters.")],
        current_password: Annotated[str | None, about("Needed to change one.")] = None,
    ) -> bool:
        """Sets the caller's password. Changing one ends the user's keys, codes and other sign-ins.

        A sign-in by a code that the bootstrap admin made needs no current password, once.
        """
        context, caller = info.context, info.context.caller
        caller.require_user("set a password")
        stored = await context.services.database.run(passwords.find, caller.handle, caller)
        if stored and stored.needs_proof:
            given = current_password or ""
            if not await _guess(context, caller.handle, lambda: is_password(stored.hash, given)):
                raise denied("currentPassword is missing or wrong.")
        checked = stored.hash if stored else None
        await context.write(passwords.replace, checked, await hash_password(password))
        return True

    @resolved(SignInCode)
    @staticmethod
    async def create_sign_in_code(info: Info, handle: Handle) -> credentials.SignInCode:
        """A one-time code for the caller; the bootstrap admin may make one for any user."""
        return await info.context.write(credentials.create_code, handle)

    @resolved(SignIn, cost=5000)
    @staticmethod
    async def redeem_sign_in_code(
        info: Info, code: Annotated[str, about("From `createSignInCode`.")]
    ) -> credentials.SignIn:
        """Spends a code to sign its user in."""
        transact = info.context.services.database.transact
        if done := await _guess(
            info.context, None, lambda: transact(credentials.redeem_code, code)
        ):
            return done
        raise unauthenticated("The sign-in code is wrong, used or expired. Ask for a new one.")

    @resolved(NewApiKey)
    @staticmethod
    async def create_api_key(
        info: Info,
        handle: Handle,
        label: Annotated[str | None, about("To tell it from others.")] = None,
    ) -> credentials.NewApiKey:
        """A key for the calling user or one of its agents; the bootstrap admin's for anyone."""
        return await info.context.write(credentials.create_key, handle, label)

    @resolved(bool)
    @staticmethod
    async def revoke_api_key(info: Info, id: Annotated[ID, about("The key's id.")]) -> bool:
        """Ends a key, and its open subscriptions and waits."""
        return await info.context.write(credentials.revoke_key, parse_id(id))


async def _guess(context: Context, handle: str | None, attempt: Callable[[], Awaitable[T]]) -> T:
    """Runs an attempt at a secret. A falsy result counts against the handle and the address."""
    database = context.services.database
    allowance = context.services.settings.failures_per_ten_minutes
    allowances = {f"address {context.address}": allowance * _ADDRESS_ALLOWANCE_FACTOR}
    if handle is not None:
        allowances[f"handle {handle_key(handle)}"] = allowance
    counted = await database.transact(attempts.begin, "failed sign-ins", allowances)
    if result := await attempt():
        await database.run(attempts.forgive, counted)
    return result
