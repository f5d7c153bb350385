import json

from crewline.host.tool_calls import Edit, describe


def test_every_argument_is_shown_once():
    listed = describe("Shell", {"command": ["rm", "-rf", "a b"], "cwd": "/srv"})
    assert json.loads(dict(listed.exhibits)["json"])["command"] == ["rm", "-rf", "a b"]

    arguments = {"path": "a.txt", "old": "x\n", "new": "y", "replace_all": True}
    shown = dict(describe("Edit", arguments, [Edit("a.txt", "x\n", "y")]).exhibits)
    assert shown["diff"].endswith("-x\n+y\n\\ No newline at end of file\n")
    assert json.loads(shown["json"]) == {"replace_all": True}
