import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crewline.core.code_colours import LANGUAGES
from crewline.core.markdown import render_html, render_html_soon

REL = "noopener noreferrer nofollow"


def link(address, label=None):
    return f'<a href="{address}" rel="{REL}">{label or address}</a>'


def shown(html):
    return unescape(re.sub("<[^>]*>", "", html))


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("a\nb", "a<br>\nb"),
        ("**a** _b_ ~~c~~ `<d>`", "<strong>a</strong> <em>b</em> <s>c</s> <code>&lt;d&gt;</code>"),
        ("see https://x.test/a_b_c.", f"see {link('https://x.test/a_b_c')}."),
        ("me@example.org", link("mailto:me@example.org", "me@example.org")),
        ("![a cat](https://x.test/c.png)", link("https://x.test/c.png", "a cat")),
        ("![](https://x.test/c.png)", link("https://x.test/c.png")),
        ("[![ci](https://x.test/c.png)](https://x.test)", link("https://x.test", "ci")),
        ("[1]: https://x.test", f"[1]: {link('https://x.test')}"),
        ("*stress* and **pkg/a.py**: ok", "<em>stress</em> and <strong>pkg/a.py</strong>: ok"),
        ("(*two words*), __two words__", "(<em>two words</em>), <strong>two words</strong>"),
        ("***both***", "<strong><em>both</em></strong>"),
        ("*a **b** c*", "<em>a <strong>b</strong> c</em>"),
        ("**`__init__`**", "<strong><code>__init__</code></strong>"),
        ("这是**重点**内容", "这是<strong>重点</strong>内容"),
        (
            "`a`/`b`, `` `c` ``, `d`s",
            "<code>a</code>/<code>b</code>, <code>`c`</code>, <code>d</code>s",
        ),
        ("rm -rf `pwd`/build", "rm -rf <code>`pwd`</code>/build"),
        ("kill -9 `cat pid`", "kill -9 <code>`cat pid`</code>"),
        ("I ran rm on `a`", "I ran rm on <code>a</code>"),
        ("[https://a.test/1](https://x.test)", f"[https://a.test/1]({link('https://x.test')})"),
        ("[a.com](https://a.com.x.test)", f"[a.com]({link('https://a.com.x.test')})"),
        ("[a.com](https://a.com/1)", link("https://a.com/1", "a.com")),
        ("[main.py](https://x.test)", link("https://x.test", "main.py")),
        ("```ls -l```", "<code>ls -l</code>"),
        ("**https://x.test/a%20b**", f"<strong>{link('https://x.test/a%20b')}</strong>"),
        ("(https://x.test/A_(b))", f"({link('https://x.test/A_(b)')})"),
        ("[`a` *b*](https://x.test)", link("https://x.test", "<code>a</code> <em>b</em>")),
        ("if a:\n  b  = 1", '<span class="plain">if a:<br>  b  = 1</span>'),
        ("\x1b[1mnumbat\x1b[0m\r\nb", "numbat<br>\nb"),
        ("hi @Bo.", 'hi <span class="mention">@Bo</span>.'),
    ],
)
def test_a_paragraph(text, html):
    assert render_html(text) == f"<p>{html}</p>\n"


@pytest.mark.parametrize(
    "text",
    [
        *("<img src=x onerror=alert(1)>", "<script>alert(1)</script>", "<!-- a -->", "List<int>"),
        *("[x](javascript:alert(1))", "[x](JaVaScRiPt:a)", "![x](data:image/png;base64,AA)"),
        *("[x](/sign-out)", "[x](//x.test)", "<javascript:a>", "ftp://x.test", "main.py README.md"),
        *("Edit pkg/__init__.py", "__init__", "__main__.py", "a_b_c", "_GNU_SOURCE_", "f(_a, b_)"),
        *("rm -rf logs/*/old/*", "rm -rf *cache*", "*.py and *.js", "**/a/**", '-name "*test*"'),
        *("*_test*", "*foo.*", "f(*args, **kwargs)", "2*3*4", "a**2 + b**2", "char *a, *b;"),
        *(r"C:\Users\dev\.ssh\config", r"\\host\share", r"\*a\*", r"\[a\]", "make \\\nall"),
        *("&amp; &lt; &#65; a&copy=1", "x=`date`", "linux-`uname -r`", "`this' and `that'"),
        *("git@x.test:a/b.git", "pkg@1.2.3", "~/a ~/b", "a[0](1)", "[a]()", "password: ******"),
        *("Title\n=====", "Title\n---", "---\nname: a\n---", "# install\nnpm ci", "# Build\nmake"),
        *("a = 1\n# Why", "#!/bin/sh", "#12 is fixed", "## main...origin/main", "### Setup ###"),
        *(">= 3.11", ">/dev/null", ">> build.log", ">", "* * * * * backup", "+ set -e", "+1", "-"),
        *("007. Bond", "2024. A year", "1) a\n3) b", "~~~~~~^^^", "a | b", "+--+\n|a|\n+--+"),
    ],
)
def test_what_stays_text(text):
    html = render_html(text)
    assert re.findall("<[^>]*>", html) == ["<p>", *["<br>"] * text.count("\n"), "</p>"]
    assert shown(html).strip() == text


def tags(html):
    return re.findall(r"<(\w+)", html)


@pytest.mark.parametrize(
    "code",
    [
        *("-    verify = True\n+    verify = False", "- a\n+ b", " a\n-b\n+c\n d", "-    gone()"),
        "--- a/x\n+++ b/x\n@@ -1,3 +1,2 @@\n a\n\n- b\n\\ No newline at end of file",
        '  - resource "aws_db" "users" {\n      - id = "1" -> null\n    }',
        'Traceback (most recent call last):\n  File "a/__init__.py", line 1, in <module>\n'
        "    f(*a, *b)\n    ~^^^^^^^^\nos.Error: `a` *b*",
        '-/+ resource "a" "b" {\n      ~ ami = "a" -> "b"\n      - tags = {} -> null\n    }',
        '  ~ resource "a" "b" {\n      - tags = {} -> null\n    }',
        *("2c2\n< verify = True\n---\n> verify = False", "0a1,2\n> a\n> b\n7d8\n< c"),
        *("* main\n  feature/x\n  old", "  a 9f3c2ab Fix\n* main 1234567 Add"),
        "* abc1234 fix\n|\\\n| * def4567 wip\n|/\n* 0001234 init",
        *(">>> a * b\n... c", ">>>>>>> main", ">       assert a\nE       assert 0"),
        "    at Object.<anonymous> (/a/__b__.js:1:2)\n    at run (c.js:3:4)",
    ],
)
def test_pasted_output_is_code_between_the_prose(code):
    html = render_html(f"**Look**\n{code}\n\nShip *it*?")
    before, block, after = re.split("</?pre>", html)
    assert shown(block) == f"{code}\n"
    assert (tags(before), tags(after)) == (["p", "strong"], ["p", "em"])


@pytest.mark.parametrize("text", ["tags {\n  - a\n}", "spec:\n  args:\n    - --force"])
def test_a_dash_within_indented_text_starts_no_list(text):
    assert shown(render_html(text).replace("<br>", "\n")) == f"{text}\n"


def test_a_list_after_a_diff_is_a_list():
    assert tags(render_html("@@ -1 +1 @@\n-a\n+b\n\n- c"))[-2:] == ["ul", "li"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("```Error: disk full\nat sda\n```", "Error: disk full\nat sda\n"),
        ("```ENOSPC\nat sda```", "ENOSPC\nat sda\n"),
        ("```python manage.py flush\n```", "python manage.py flush\n"),
        ("```make\n```", "make\n"),
        ("Run: ```sh\nls\n```", "ls\n"),
        ("````\n```\n+```\n````", "```\n+```\n"),
        ("- Run\n  ```\nif a:\n    b\n  ```", "if a:\n    b\n"),
        ("- ```\n  ls\n  ```", "ls\n"),
        ("1. Run\n   ```\n   ls\n     -l\n   ```", "ls\n  -l\n"),
    ],
)
def test_a_fence_hides_only_its_marks_and_language(text, code):
    _, block, after = re.split("</?pre>", render_html(f"{text}\nDone"))
    assert (shown(block), after.endswith("<p>Done</p>\n")) == (code, True)


@pytest.mark.parametrize("numbers", [["1", "3", "6"], ["2", "2", "0"]])
def test_a_list_keeps_its_numbers(numbers):
    html = render_html("Answers:\n" + "\n".join(f"{number}. yes" for number in numbers))
    assert re.findall(r'<li value="(\d+)">yes', html) == numbers


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `ps aux | grep api` | kills prod |", ["ps aux | grep api", "kills prod"]),
        (r"| `a \| b` | `grep 'a\|b'` |", ["a | b", r"grep 'a\|b'"]),
        ("| a | b || c | kills prod |", ["a", "b || c | kills prod"]),
        ("| a ` b | kills prod", ["a ` b", "kills prod"]),
    ],
)
def test_a_table_shows_every_cell(row, cells):
    html = render_html(f"| Command | Note |\n|---|---|\n{row}")
    assert [shown(cell) for cell in re.findall("<td>(.*)</td>", html)] == cells


def test_usual_markdown_has_the_structure_that_commonmark_gives_it():
    text = (
        "# Report\nThe build is **green**.\n\n## Steps\n1. Run `a`\n   - first\n   - *second*\n"
        "2. See [this](https://x.test)\n\n---\n\n> One\n>\n> > Two\n\n* a\n* ~~b~~\n\n"
        "### Code\n```\na\n```\n\n    b\n\na | b\n:-|-:\n1 | 2\n"
    )
    assert tags(render_html(text)) == tags(MarkdownIt("js-default").render(text))


async def test_only_what_may_be_slow_leaves_the_event_loop():
    assert render_html_soon("a **quick** one") == "<p>a <strong>quick</strong> one</p>\n"
    for text in ("![*_" * 1000, "```py\nslow = 1\n```"):
        html = await render_html_soon(text)
        assert render_html_soon(text) == html == render_html(text)


def test_a_document_is_rendered_to_its_end():
    html = render_html("[*a `b\n\n" * 60_000 + "**end**")
    assert html.endswith("<p><strong>end</strong></p>\n")


def test_a_table_is_aligned_without_styles():
    html = render_html("|a|b|\n|-|-:|\n|1|2|")
    assert '<td>1</td>\n<td align="right">2</td>' in html


def test_a_small_text_cannot_ask_for_a_vast_table():
    assert len(render_html("|a" * 500 + "\n" + "|-" * 500 + "\n" + "a\n" * 900)) < 20_000


def test_code_is_coloured_with_classes():
    assert '<code class="language-py"><span class="k">pass</span>' in render_html(
        "```py\npass\n```"
    )
    assert '<span class="gd">-a</span>\n<span class="gi">+b</span>' in render_html(
        "```diff\n-a\n+b\n"
    )


@pytest.mark.parametrize(("language", "code"), [("haskell", "pass"), ("py", "1+" * 300)])
def test_other_code_is_plain(language, code):
    html = render_html(f"```{language}\n{code}\n```")
    assert html == f'<pre><code class="language-{language}">{code}\n</code></pre>\n'


@given(st.sampled_from(sorted(LANGUAGES)), st.text("ab1 \t\n\"'<>&/*#$\\{}():=-é"))
def test_colour_never_changes_the_code(language, code):
    assert shown(render_html(f"```{language}\n{code}\n```")) == f"{code}\n\n"


class SafeMarkup(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in {"img", "script", "style", "svg", "iframe"}
        attributes = dict(attributes)
        assert set(attributes) <= {"href", "rel", "title", "class", "start", "align"}
        if "href" in attributes:
            assert attributes["href"].lower().startswith(("http:", "https:", "mailto:"))
            assert attributes["rel"] == REL


hostile = st.sampled_from(
    [
        *"<>\"'`[]()!*|\\ \n",
        *("<img src=x ", "<script>", "<svg ", "onload=a", "javascript:", "&#106;avascript:", "```"),
        *("https://x.test/", "[a](", "![a](", "mailto:", "@bo", "http://[", "xn--"),
    ]
)


@given(st.lists(hostile | st.characters(exclude_categories=["Cs"]), max_size=40))
@example(["[a]() ![b]()"])
def test_any_text_gives_safe_markup(pieces):
    SafeMarkup().feed(render_html("".join(pieces)))


def test_a_task_list_keeps_the_characters_of_its_boxes():
    html = render_html("- [ ] tell @bo\n- [x] *build*\n  1. [X] test")
    assert re.findall(r'<span class="(task.*?)">(.*?)</span>', html) == [
        ("task-box", "[ ]"),
        ("task-box done", "[x]"),
        ("task-box done", "[X]"),
    ]
    assert '<span class="mention">@bo</span>' in html
    assert " ".join(shown(html).split()) == "[ ] tell @bo [x] build [X] test"


@pytest.mark.parametrize(
    "text",
    ["[x] a", "- [x]", "- [x]a", "- [y] a", "- a [x] b", "- `[x] a`", "- [x](https://x.test) a"],
)
def test_what_is_no_task(text):
    assert "task" not in render_html(text)
