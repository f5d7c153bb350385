"""What the upgrade test's cases are made with."""

from dataclasses import dataclass, field

CASES = []


def case(since="0002", until=None):
    """Registers `store(old: Filling)`, which gives `check(server, shell)` for today's code.

    It runs on the releases that store a revision from `since`, and before `until`.
    """

    def register(store):
        CASES.append((store, since, until))
        return store

    return register


def cases_for(revision):
    return [
        store
        for store, since, until in CASES
        if since <= revision and (not until or revision < until)
    ]


@dataclass
class Filling:
    """A release's server, while it is being filled."""

    server: object
    shell: object
    receiver: object
    forge: object
    readers: list = field(default_factory=list)  # their reads must be the same after the upgrade

    async def users(self, organization, *handles, **fields):
        """Each case has its own organization, so that what one changes no other sees."""
        made = await self.server.admin.mutate("createOrganization", "id", name=organization)
        return [await self.server.user(h, organizationId=made["id"], **fields) for h in handles]


async def signed_in(server, handle, password):
    made = await server.client().mutate("signIn", "token", handle=handle, password=password)
    return server.client(made["token"], handle)


async def new_code(server, handle):
    return (await server.admin.mutate("createSignInCode", "code", handle=handle))["code"]


async def redeemed(server, code):
    made = await server.client().mutate("redeemSignInCode", "token account { handle }", code=code)
    return server.client(made["token"], made["account"]["handle"])
