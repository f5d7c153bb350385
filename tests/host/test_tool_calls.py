import json

from crewline.host.tool_calls import Edit, describe


def test_every_argument_is_shown_once():
    listed = describe("Shell", {"command": ["rm", "-rf", "a b"], "cwd": "/srv"})
    assert json.loads(dict(listed.exhibits)["json"])["command"] == ["rm", "-rf", "a b"]

    arguments = {"path": "a.txt", "old": "x\n", "new": "y", "replace_all": True}
    shown = dict(describe("Edit", arguments, [Edit("a.txt", "x\n", "y")]).exhibits)
    assert shown["diff"].endswith("-x\n+y\n\\ No newline at end of file\n")
    assert json.loads(shown["json"]) == {"replace_all": True}


def test_a_diff_is_against_the_file_as_it_is(tmp_path):
    (file := tmp_path / "a.txt").write_text("one\ntwo\n")

    def diff(old, new):
        return dict(describe("Edit", {}, [Edit(str(file), old, new)]).exhibits)["diff"]

    assert diff("two", "2").endswith("@@ -1,2 +1,2 @@\n one\n-two\n+2\n")
    assert diff(None, "new\n").endswith("-one\n-two\n+new\n")
