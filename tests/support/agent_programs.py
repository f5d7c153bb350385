"""The real Claude Code and Codex, set up to reach nothing but a scripted model."""

import json
import os
from pathlib import Path

from tests.support.manual import ROOT
from tests.support.processes import CREWLINE
from tests.support.programs import require_program

PROGRAMS = ROOT / "tests" / "agent_programs" / "node_modules" / ".bin"
# The adapters need Node.js 22, which is newer than Debian's.
NODE = ROOT / "tests" / "agent_programs" / ".tools" / "bin" / "node"
MADE_UP_KEY = "made-up-key-for-the-scripted-model"
CODEX_SETTINGS = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.shell_snapshot = false

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""


def agent_environment(home, model):
    """All the variables for either program, which inherits none. It makes their `home`."""
    for name in ("claude", "codex", "claude-agent-acp", "codex-acp"):
        require_program(str(PROGRAMS / name), "npm install --prefix tests/agent_programs")
    require_program(str(NODE), "micromamba create -p tests/agent_programs/.tools nodejs=22")
    folders = [PROGRAMS, NODE.parent, Path(CREWLINE).parent, os.environ["PATH"]]
    (home / ".codex").mkdir(parents=True)
    (home / ".codex" / "config.toml").write_text(CODEX_SETTINGS.format(url=model.url))
    (home / ".claude.json").write_text(json.dumps({"hasCompletedOnboarding": True}))
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, folders)),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": MADE_UP_KEY,
        "OPENAI_API_KEY": MADE_UP_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "NO_BROWSER": "1",
        # Whatever else they try to reach ends at the scripted model, which refuses it.
        **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], model.url),
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
    }
