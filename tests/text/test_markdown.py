import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from crewline.core.code_colours import LANGUAGES
from crewline.core.markdown import render_html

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
    ],
)
def test_what_stays_text(text):
    html = render_html(text)
    assert re.findall("<[^>]*>", html) == ["<p>", "</p>"]
    assert shown(html).strip() == text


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


@pytest.mark.parametrize(("language", "code"), [("unheard-of", "pass"), ("py", "1+" * 300)])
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
