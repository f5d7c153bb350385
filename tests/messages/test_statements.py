from tests.support.statements import count_statements


async def test_a_post_is_one_statement(ana, bo):
    channel = await ana.channel("work", bo)
    async with bo.subscribe():
        counts = [await count_statements(ana.post(channel, f"@bo {n}")) for n in range(20)]
    assert counts == [1] * 20
