"""Sign-in codes, and the sign-ins that they give."""

from tests.support.races import outcome


async def code_for(maker, handle=None):
    return (await maker.mutate("createSignInCode", "code", handle=handle or maker.handle))["code"]


async def redeem(server, code, **arguments):
    """A client that holds the new sign-in."""
    selection = "token account { handle }"
    made = await server.client().mutate("redeemSignInCode", selection, code=code, **arguments)
    return server.client(made["token"], made["account"]["handle"])


async def sign_in_by_code(server, user, **arguments):
    return await redeem(server, await code_for(user), **arguments)


def works(client):
    """ "OK", or why its credential is refused."""
    return outcome(client.query("viewer", "approved"))
