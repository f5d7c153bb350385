"""Signing in and out, passwords and API keys."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, TypeVar

import strawberry
from strawberry import ID

from crewline.core.errors import Refusal, denied, not_found, unauthenticated
from crewline.core.names import clean_optional_name, handle_key, parse_id
from crewline.core.passwords import hash_password, is_password
from crewline.core.rates import network_of
from crewline.schema.accounts.accounts import ApiKey, Device, NewApiKey, SignIn, SignInCode
from crewline.schema.context import Context, Info
from crewline.schema.declare import Handle, about, resolved
from crewline.store.accounts import credentials, failed_attempts, passwords

T = TypeVar("T")

# A stranger's guesses must not lock a user out, so the tight limit is on one handle from one
# network. A whole network, or a handle from everywhere, may fail this many times as often.
_WIDE = 10

DeviceName = Annotated[str | None, about("How `devices` lists it, such as `Chrome on Android`.")]


@strawberry.type
class Query:
    @resolved(list[ApiKey])
    @staticmethod
    async def api_keys(info: Info, handle: Handle) -> list[credentials.ApiKey]:
        """The keys of the calling user, or of one of its agents."""
        return await info.context.read(credentials.list_keys, handle)

    @resolved(list[Device])
    @staticmethod
    async def devices(info: Info) -> list[credentials.Device]:
        """Where the calling user is signed in, newest first."""
        return await info.context.read(credentials.list_devices)


@strawberry.type
class Mutation:
    @resolved(SignIn, cost=5000)
    @staticmethod
    async def sign_in(
        info: Info,
        handle: Handle,
        password: Annotated[str, about("The user's password.")],
        device: DeviceName = None,
    ) -> credentials.SignIn:
        """Signs a user in for 30 days."""
        database, name = info.context.services.database, clean_optional_name(device, "device")

        async def attempt() -> credentials.SignIn | None:
            stored = await database.run(passwords.find, handle)
            if await is_password(stored.hash if stored else None, password) and stored:
                return await database.transact(passwords.sign_in, stored, name)
            return None

        who, where = f"handle {handle_key(handle)}", f"from {network_of(info.context.address)}"
        shares = {f"{where} {who}": 1, where: _WIDE, who: _WIDE}
        if signed_in := await _guess(info.context, shares, attempt):
            return signed_in
        raise unauthenticated("The handle or the password is wrong.")

    @resolved(bool)
    @staticmethod
    async def sign_out(info: Info) -> bool:
        """Ends this sign-in, and the unused codes that it made. False for an API key."""
        return await info.context.write(credentials.sign_out, info.context.caller.credential_id)

    @resolved(bool)
    @staticmethod
    async def sign_out_device(info: Info, id: Annotated[ID, about("From `devices`.")]) -> bool:
        """Ends one of the caller's sign-ins, and the unused sign-in codes that it made."""
        if not await info.context.write(credentials.sign_out, parse_id(id)):
            raise not_found("The device")
        return True

    @resolved(bool, cost=5000)
    @staticmethod
    async def set_password(
        info: Info,
        password: Annotated[str, about("At least 8 characters.")],
        current_password: Annotated[str | None, about("Needed to change one.")] = None,
    ) -> bool:
        """Sets the caller's password. Changing one ends the user's keys, codes and other sign-ins.

        Setting the first ends its unused codes. No current password is needed after signing in by
        a code that the bootstrap admin made since the password was set.
        """
        context, caller = info.context, info.context.caller
        caller.require_user("set a password")
        stored = await context.read(passwords.own)
        if stored and stored.needs_proof:
            # Counted apart from sign-ins, which anyone can make fail.
            shares = {f"password of {caller.id}": 1}
            if not current_password or not await _guess(
                context, shares, lambda: is_password(stored.hash, current_password)
            ):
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
        info: Info,
        code: Annotated[str, about("From `createSignInCode`.")],
        device: DeviceName = None,
    ) -> credentials.SignIn:
        """Spends a code to sign its user in."""
        # A code cannot be guessed, so a right one always works: the way in past any limit.
        if signed_in := await info.context.services.database.transact(
            credentials.redeem_code, code, clean_optional_name(device, "device")
        ):
            return signed_in
        await _count_failure(info.context, {f"from {network_of(info.context.address)}": _WIDE})
        raise unauthenticated("The sign-in code is wrong, used or expired. Ask for a new one.")

    @resolved(NewApiKey)
    @staticmethod
    async def create_api_key(
        info: Info,
        handle: Handle,
        label: Annotated[str | None, about("To tell it from others.")] = None,
    ) -> credentials.NewApiKey:
        """A key for the calling user or one of its agents; the bootstrap admin's for anyone."""
        label = clean_optional_name(label, "label")
        return await info.context.write(credentials.create_key, handle, label)

    @resolved(bool)
    @staticmethod
    async def revoke_api_key(info: Info, id: Annotated[ID, about("The key's id.")]) -> bool:
        """Ends a key, its open subscriptions and waits, and the webhooks and codes that it made."""
        return await info.context.write(credentials.revoke_key, parse_id(id))


async def _guess(
    context: Context, shares: Mapping[str, int], attempt: Callable[[], Awaitable[T]]
) -> T:
    """Runs an attempt at a password. A falsy result counts against each subject in `shares`."""
    database = context.services.database
    counted = await _count_failure(context, shares)
    try:
        result = await attempt()
    except Refusal:  # the password was not judged
        await database.run(failed_attempts.forgive, counted)
        raise
    if result:
        await database.run(failed_attempts.forgive, counted)
    return result


async def _count_failure(context: Context, shares: Mapping[str, int]) -> list[int]:
    one_share = context.services.settings.failures_per_ten_minutes
    allowances = {subject: share * one_share for subject, share in shares.items()}
    return await context.services.database.transact(
        failed_attempts.begin, "failed sign-ins", allowances
    )
