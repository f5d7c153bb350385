"""Nothing but deliberate markup is lost, over texts that were not written for these tests."""

import difflib
import gzip
import json
import logging
import os
import random
import re
import sys
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.core.markdown import render_html
from crewline.core.mentions import find_mentions

ROOT = Path(__file__).parents[2]
SOURCES = sorted(
    path
    for folder in ("crewline/cli", "crewline/core", "crewline/web", "migrations", "store", "docs")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in {".py", ".js", ".css", ".sql", ".html", ".md"}
)

# What a writer may mean as markup, said without the parser's help. All else must be shown.
LINE_MARKUP = re.compile(
    r"^\s*(?:(?:>|[-*] |#+ )\s*)*(?:(?:```+|~~~)[\w+-]*\s*$|[-|:\s]+$|(?:\*\*\*|___)$)?", re.M
)
LINK_MARKUP = re.compile(r"!?\[(.*?)\]\((?:https?|mailto):\S+\)")
PAIRED_MARKS = re.compile(r"`+|\*\*(?!/)|~~|\\?\|")
BOLD_WORDS = re.compile(r"(?<!\S)__([a-z]+(?: [a-z]+)+)__(?!\w)")
STRESS = re.compile(r"(?<![^\s(\[])([*_])(?=[^\W_]|[`\"])([^*_\n]+)\1(?![\w/*]|\.\w)")


def shown(html):
    html = re.sub(r'<li value="(\d+)">', r"\1. ", html).replace("<br>", "\n")
    return unescape(re.sub("<[^>]*>", "", html))


def assert_survives(text):
    result, at = shown(render_html(text)), 0
    literal = STRESS.sub(r" \2 ", LINK_MARKUP.sub(r" \1 ", LINE_MARKUP.sub("", text)))
    literal = BOLD_WORDS.sub(r" \1 ", literal)
    for word in PAIRED_MARKS.sub(" ", literal).split():
        at = result.find(word, at)
        assert at >= 0, f"{word!r} is lost from:\n{text}"
        at += len(word)
    assert len("".join(result.split())) <= len("".join(text.split())), text


def excerpts(count):
    source = random.Random(1)
    files = [path.read_text().splitlines() for path in SOURCES]
    for lines in source.choices([lines for lines in files if len(lines) > 20], k=count):
        start = source.randrange(len(lines) - 10)
        yield lines[start : start + source.randint(1, 25)]


def test_the_check_notices_a_loss(monkeypatch):
    for text, html in [("pkg/__init__.py", "pkg/init.py"), ("a/*/b/*", "a//b/"), ("+ a", "a")]:
        monkeypatch.setattr(sys.modules[__name__], "render_html", lambda _, html=html: html)
        with pytest.raises(AssertionError, match="is lost"):
            assert_survives(text)


def test_this_repository_pasted_without_a_fence():
    for lines in excerpts(1000):
        assert_survives("\n".join(lines))
        assert_survives("\n".join(line.strip() for line in lines))


def test_diffs_of_this_repository_are_shown_exactly():
    versions = list(excerpts(300))
    for old, other in zip(versions[::2], versions[1::2], strict=True):
        new = [*old[:4], *other[:3], "@pytest.fixture", *old[6:]]
        diff = "\n".join(difflib.unified_diff(old, new, "a/__x__.py", "b/__x__.py", lineterm=""))
        for text in (diff, diff.replace("\n+", "\n\x1b[32m+").replace("\n", "\x1b[m\r\n")):
            assert shown(render_html(f"Apply?\n{text}")) == f"Apply?\n{diff}\n\n"
            assert find_mentions([f"@bo apply?\n{text}"]) == {"bo"}


def test_a_logged_traceback_is_shown_exactly(caplog):
    try:
        find_mentions([b"@bo"])
    except TypeError:
        logging.getLogger("crewline.__main__").exception("No mentions in */*")
    assert "mentions.py" in caplog.text
    assert shown(render_html(caplog.text)) == f"{caplog.text}\n"


literals = st.sampled_from(
    [
        *("pkg/__init__.py", "__all__", "_private", "class_", "logs/*/old/*", "*.py", "**/*.js"),
        *("src/**", "*args", "a*b", "*", r"C:\dev\.ssh", r"\d+\.", "\\", "&amp;", "<b>", "~/a"),
        *("[a]", "(b)", "a[0]", "#1", "|", ">", "--force", "$HOME", "https://x.test/_a_/%20"),
    ]
)


@given(st.lists(literals, min_size=1, max_size=12))
def test_any_row_of_names_paths_and_globs_is_shown_as_typed(words):
    text = " ".join(["See", *words])
    assert shown(render_html(text)) == f"{text}\n"


@pytest.mark.skipif("CHAT_CORPUS" not in os.environ, reason="CHAT_CORPUS names no file")
def test_a_corpus_of_real_chat():
    """The corpus is a gzipped file of JSON lines, each with a `text`."""
    with gzip.open(os.environ["CHAT_CORPUS"], "rt") as lines:
        for line in lines:
            assert_survives(json.loads(line)["text"])
