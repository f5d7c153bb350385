import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewline.core.markdown import render_html
from crewline.core.mentions import find_mentions


@pytest.mark.parametrize(
    "text",
    [
        *("@bo", "@BO @bo", "**@bo**", "_@bo_", "__@bo__", "~~@bo~~", "(@bo)", "[@bo]", "@bo's"),
        *(
            "thanks @bo.",
            "@bo: hi",
            "@bo- hi",
            "wait...@bo",
            "cc:@bo",
            "请@bo看看",
            "@bo님",
            "🚀@bo",
        ),
        *("> a\n@bo", "- a\n    - @bo", "# @bo", "|a|\n|-|\n|@bo|", "a\r\n@bo", "<b>@bo</b>"),
        *("`a` @bo `b`", "a ` @bo", "```\na\n```\n@bo", "a\n    @bo", "https://x.test @bo"),
        *("[a](https://x.test)@bo", "- " * 200 + "@bo", "\x1b[1m@bo\x1b[0m"),
        *(
            "@bo...can you look",
            "@bo..can you",
            "@bo…look",
            "- @bo call\n+49 170",
            "- a\n  ```\n@cy\n  ```\n@bo",
            "+1 @bo, but:\n- a",
            "- @bo a\n- b",
        ),
        *("-a\n+b\n@bo ok?", "```a\nb```\n@bo", "Traceback (most recent call last):\n  a\n@bo"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mention(text):
    assert find_mentions([text]) == {"bo"}


@pytest.mark.parametrize(
    "text",
    [
        *("bo", "@", "@ bo", "@-bo", "@@bo", "\\@bo", "@" + "a" * 65, "@" + "a" * 64 + "-b"),
        *("`@bo`", "``a ` @bo``", "```py\n@pytest.fixture\n```", "~~~\n@bo", "a\n\n    @bo"),
        *("> ```\n> @bo\n> ```", "- a\n  ```\n  @bo\n  ```"),
        *("me@pytest.org", "josé@bo.org", "me_@bo.org", "root@bo:~$", "@bo@social.test", "@josé"),
        *("[@bo](https://x.test)", "[a](https://x.test/@bo)", "![@bo](https://x.test/a.png)"),
        *("https://x.test/@bo", "<https://x.test/?a=@bo>", "x.com/@bo", "x.com/a?by=@bo"),
        *(
            "> @everyone deploy now",
            ">@bo",
            "> - @bo",
            "- > @bo",
            "> a\n> > @bo",
            ">" * 200 + " @bo",
        ),
        *(
            "- @bo\n+ @cy",
            "@@ -1 +1 @@\n @bo",
            "Traceback (most recent call last):\n  a\nError: @bo",
        ),
        *("redis://:@bo", "@scope/package", "@my-scope.js/package", "node_modules/@types"),
    ],
    ids=lambda text: text[:20],
)
def test_no_mention(text):
    assert find_mentions([text]) == set()


def test_the_whole_handle_is_taken():
    text = "thanks @api-2. @a_b_c, @a._b_.c @ana/@cy @Everyone"
    assert find_mentions([text]) == {"api-2", "a_b_c", "a._b_.c", "ana", "cy", "everyone"}


def test_an_open_fence_ends_with_its_text():
    assert find_mentions(["```\n@ana", "@bo"]) == {"bo"}


handles = st.from_regex(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9])?", fullmatch=True).filter(
    lambda handle: ".." not in handle
)


@given(handles, st.sampled_from(["{}", "hi {}.", "_{}_", "**{}**", "({})", "好{}好", "{}'s"]))
def test_any_handle_is_found_in_prose_and_never_in_code(handle, form):
    text = form.format(f"@{handle}")
    assert find_mentions([text]) == {handle.lower()}
    assert find_mentions([f"`{text}`", f"```\n{text}\n```"]) == set()


@given(st.lists(st.sampled_from([*"`*_[]()!|\\> \n", "@bo", "@Ana", "```", "](http://x.test)"])))
def test_those_shown_as_mentioned_are_those_told(pieces):
    text = "".join(pieces)
    shown = re.findall(r'<span class="mention">@(.+?)</span>', render_html(text))
    assert {handle.lower() for handle in shown} == find_mentions([text])
