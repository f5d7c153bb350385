import json

from crewline.host.tool_calls import Edit, describe, visible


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


def test_only_the_shell_goes_unnamed():
    command, remote = ("sh", "rm -r data"), "mcp__production__exec"
    given = {"command": "rm -r data"}
    assert describe("Bash", given, is_shell=True) == ("May I run this command?", [command])
    assert describe(remote, given) == ("May I use this tool?", [("text", remote), command])


def test_what_is_unseen_or_passes_for_a_space_is_marked():
    assert visible("echo hi\xa0#; rm -r data") == "echo hi⟨U+00A0⟩#; rm -r data"
    for code in (0x0D, 0x1B, 0x2003, 0x2028, 0x202E, 0x2800, 0x3164, 0xD800, 0xFE00, 0xE0041):
        assert visible(chr(code)) == f"⟨U+{code:04X}⟩"
    assert visible(plain := "a b\tcafe\u0301 部署 😀\n") == plain
