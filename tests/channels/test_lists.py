"""Paging and the cost of the lists of accounts, groups and channels."""

from tests.support.clients import refused
from tests.support.statements import count_statements

ACCOUNT = "handle owner { handle }"
CHANNEL = f"""
    joined subscribed lastMessageAt unreadCount heldCount anchor {{ {ACCOUNT} }}
    createdBy {{ {ACCOUNT} }} group {{ name parent {{ name }} }}
    members(first: 10) {{ totalCount nodes {{ account {{ {ACCOUNT} }} }} }}
"""
LISTS = [
    f"accounts {{ totalCount nodes {{ {ACCOUNT} }} }}",
    f"channels {{ totalCount nodes {{ {CHANNEL} }} }}",
    f"channels(order: ACTIVITY) {{ nodes {{ {CHANNEL} }} }}",
    "channelGroups { owner { id } parent { id } children { id } }",
    f"channelGroups {{ channels {{ totalCount nodes {{ {CHANNEL} }} }} }}",
    "viewer { organizations { members { totalCount nodes { account { id } } } } }",
    'apiKeys(handle: "admin") { id }',
]


async def test_no_list_runs_a_statement_for_each_row(server):
    admin, main = server.admin, await server.admin.organization()

    async def counts_with(numbers):
        for n in numbers:
            await admin.mutate("createOrganization", "id", name=f"o{n}")
            await admin.mutate("createApiKey", "id", handle="admin")
            user = await server.user(f"u{n}", organizationId=main)
            agent = await user.agent(f"a{n}", funded=False)
            await admin.agent(f"own{n}", funded=False, organizationId=main)
            inner = await user.group("inner", parentId=await user.group("top", visibility="SHARED"))
            await user.channel("c", agent, admin, groupId=inner)
        return [await count_statements(admin.execute(f"{{ {listed} }}")) for listed in LISTS]

    assert await counts_with(range(2)) == await counts_with(range(2, 7))


async def test_pages_are_keyset_pages_of_at_most_200(ana):
    for batch in range(0, 204, 12):
        made = (
            f'c{n}: createChannel(input: {{name: "C{n:03}"}}) {{ id }}'
            for n in range(batch, batch + 12)
        )
        await ana.execute(f"mutation {{ {' '.join(made)} }}")
    page = "totalCount nodes { name } pageInfo { hasNextPage endCursor }"
    first = await ana.query("channels", page, first=100_000)
    assert (len(first["nodes"]), first["totalCount"], first["pageInfo"]["hasNextPage"]) == (
        200,
        204,
        True,
    )

    await ana.channel("a newcomer at the front")
    cursor = first["pageInfo"]["endCursor"]
    rest = await ana.query("channels", page, after=cursor)
    assert [one["name"] for one in rest["nodes"]] == ["C200", "C201", "C202", "C203"]
    assert not rest["pageInfo"]["hasNextPage"]
    assert await ana.nodes("channels", "id", first=0) == []
    for field, wrong in [
        ("channels", {"first": -1}),
        ("channels", {"after": "junk"}),
        ("accounts", {"after": cursor}),
    ]:
        with refused("INVALID_ARGUMENT"):
            await ana.nodes(field, "id", **wrong)


async def test_nested_lists_page_too(server, ana, bo):
    await ana.channel("c", bo, server.admin)
    document = """query($after: String) {
        viewer { organizations {
            members(first: 2, after: $after) { edges { cursor node { account { handle } } } }
        } }
    }"""
    in_channel = document.replace("viewer { organizations", "channels { nodes")
    for text in (document, in_channel):
        handles, after = [], None
        for _ in range(2):
            [outer] = (await ana.execute(text, after=after)).values()
            [[parent]] = outer.values()
            edges = parent["members"]["edges"]
            handles += [edge["node"]["account"]["handle"] for edge in edges]
            after = edges[-1]["cursor"]
        assert handles == ["admin", "ana", "bo"]
