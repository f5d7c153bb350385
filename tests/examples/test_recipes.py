"""Each file in examples/ runs with the packages that it names, against a real server."""

import asyncio
import subprocess

import pytest

from crewline.gateway.tools import INSTRUCTIONS
from tests.examples.model import Model
from tests.integrations.receiver import Receiver
from tests.support.manual import ROOT
from tests.support.processes import started
from tests.support.scripted_model import Call
from tests.support.talk import YES, answer

LONGER_THAN_THE_SDKS_DEFAULT = 6  # seconds
MORE_THAN_ITS_TURNS = 11
STARTING_SECONDS = 120  # the first run compiles every import


def python_for(recipe):
    """That of the recipe's own environment, which is installed if it is not there."""
    uv = ROOT / "scripts/uv"
    subprocess.run([uv, "sync", "--quiet", "--script", recipe], check=True)
    return subprocess.check_output([uv, "python", "find", "--script", recipe], text=True).strip()


@pytest.mark.parametrize("recipe", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
async def test_a_recipe_waits_for_a_slow_answer(server, ana, scout, tmp_path, recipe):
    python = await asyncio.to_thread(python_for, recipe)
    async with Model() as model, Receiver() as outside:
        env = {"CREWLINE_URL": server.url, "CREWLINE_KEY": scout.token, "HOME": str(tmp_path)}
        env |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused"}
        # Any trace or telemetry would end here.
        env |= {"HTTPS_PROXY": outside.url, "HTTP_PROXY": outside.url, "NO_PROXY": "127.0.0.1"}
        async with started(python, recipe, "Find out whether to ship", env=env) as process:
            async with asyncio.timeout(STARTING_SECONDS):
                while not model.requests:
                    assert process.returncode is None
                    await asyncio.sleep(0.05)
            assert INSTRUCTIONS.encode() in model.requests[0].body
            assert b"Find out whether to ship" in model.requests[0].body

            model.will(Call("wait_for_answer", {"ask": "1"}))
            await model.received(2)
            assert "not found" in model.last_result()  # a refusal does not end the run

            model.will(Call("ask", {"question": "Ship?", "options": ["Yes", "No"]}))
            await model.received(3)
            [ask] = await ana.nodes("asks", "id", forMe=True)
            model.will(
                *[Call("wait_for_answer", {"ask": ask["id"], "wait": 0})] * MORE_THAN_ITS_TURNS
            )
            asked = len(await model.received(3 + MORE_THAN_ITS_TURNS))

            model.will(Call("wait_for_answer", {"ask": ask["id"]}), "Shipping after lunch")
            await asyncio.sleep(LONGER_THAN_THE_SDKS_DEFAULT)
            assert len(model.requests) == asked, model.last_result()
            await answer(ana, ask["id"], YES | {"text": "After lunch"})
            said, _ = await process.communicate()
    assert "After lunch" in model.last_result()
    assert (process.returncode, said) == (0, b"Shipping after lunch\n")
    assert outside.requests == []
