import random
import re

import asyncpg
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from crewline.core.errors import Code, Refusal
from crewline.core.search_index import index_words
from crewline.core.search_query import parse_query
from crewline.core.words import QUOTES

HASH = "9f3c2ab7d41e08c5566f1b2a3d4e5f60718293ed"
CODE = "cfg.max_retries at https://x.test/acme/pull/7"


@pytest.fixture(scope="module")
async def finds(cluster):
    connection = await asyncpg.connect(cluster.url)

    async def finds(query, *texts):
        return await connection.fetchval(
            "SELECT coalesce($1::text::tsvector @@ $2::text::tsquery, false)",
            index_words(texts),
            parse_query(query).tsquery,
        )

    yield finds
    await connection.close()


@pytest.mark.parametrize(
    ("text", "found_by", "missed_by"),
    [
        ("it is down", ["it is down", '"it is"', "down it", "“it is”"], ['"is it"', "it is up"]),
        ("Deploying the servers", ["deployed", "SERVER", '"deploys the"'], ["deplo"]),
        ("café Łódź Straße ｆｕｌｌ", ["CAFE", "cafe\u0301", "lodz", "STRASSE", "full"], ["caf"]),
        ("“quoted”—dash don’t", ["quoted", "dash", "don't"], []),
        (CODE, ["cfg", "max_retries", "retries", "acme", "X.TEST/acme"], ["retries_max"]),
        (
            "call getUserName",
            ["user", "GETUSERNAME", "username", '"call getusername"'],
            ["getName"],
        ),
        ("HTTPServer URLs python3", ["http", "server", "url", "python"], ["ls", "python2"]),
        ("on github now", ["GitHub", '"on GitHub now"'], ["hub"]),
        ("明天部署服务", ["部署", "署", "部署 明天", "明天部署服务"], ["署部", "部服"]),
        ("全部，署名", ["全部", "全部,署名"], ["部署"]),
        ("明日サーバーをdeployします", ["サーバー", "ｻｰﾊﾞｰ", "deploy"], ["サーハー"]),
        ("พรุ่งนี้ติดตั้งระบบ", ["ติดตั้ง", "ระบบ"], ["ตัด"]),
        ("서버를 배포", ["서버"], ["버서"]),
        ("हिन्दी किताब", ["किताब", "हिन्दी"], ["ताब", "कातिब", "क"]),
        ("مُحَمَّد", ["محمد"], []),
        ("shipped🚀 👍🏽 ❤️ 🇫🇷", ["🚀", "shipped", "👍", "❤", "🇫🇷"], ["🎉", "🇷🇫"]),
        ("run ls -la", ["ls -la", '"ls -la"', "-la"], ["run -ls"]),
        ("sudo apt-get install", ["apt-get install", "apt"], ["get-apt", "sudo -apt-get"]),
        ("use --no-install-recommends", ["--no-install-recommends"], ["--force"]),
        ("see /etc/apt/sources.list.", ["/etc/apt/sources.list", "sources.list"], ["/etc/list"]),
        ("in C++, or F#", ["c++", "f#", "c"], ["c#"]),
        ("plan c", ["c"], ["c++"]),
        ("a && b :)", ["&&", ":)", '"a b"', '" && "', "a || b"], ["||", "!!!"]),
        ("red fox", ["red or blue", "blue OR fox", "a b or red fox"], ["a or b", "red a or b"]),
        ("red fox", ["red -dog", "-dog", 'red -"fox red"', "red - fox"], ["-fox", '-"red fox"']),
        ("this or that", ["or", "this or", '"this or that"'], ["or other", 'this "or" other']),
        ("red fox", ['"fox red', 'red" fox', "red & (fox:*"], ['"fox dog', "'", "\\"]),
        ("rm -rf /tmp/a", ["rm -rf", "rm -fr", "-rf rm"], ["rm -tmp"]),
        (f"at {HASH}", ["9f3c2ab", "9F3C", HASH, '"at 9f3c2ab"'], ["9f3c2ac", "f3c2ab7", "9f3"]),
        (f"sha512:{HASH * 3} 1234567abc", ["sha512:9f3c2ab", HASH * 3, "1234567"], ["1234"]),
        ("v1.22.3 python3.12.1", ["1.22", "v1.22", "v1", "3.12", "python3.12"], ["1.2", "22.1"]),
        ("4.2.0rc1", ["4.2", "v4.2.0", "4.2.0rc1"], ["4.2.1"]),
        ("--- a/pkg/__init__.py\n+++ b/pkg/x.py", ["pkg/__init__.py", "x.py"], ["pkg/y.py"]),
        ("\x1b[1mnum\x1b[0mbat", ["numbat", "\x1b[31mnumbat"], ["1mnum", "0m", "\x1b[0m"]),
        (r"\e[1;31mnumbat\e[0m", ["numbat"], []),
        ("x" * 3000, ["X" * 3000], ["x" * 2999]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
async def test_what_finds_a_message(finds, text, found_by, missed_by):
    assert [query for query in found_by + missed_by if await finds(query, text)] == found_by


async def test_words_match_across_texts_but_phrases_do_not(finds):
    assert await finds("red fox", "a red", "", "fox")
    assert not await finds('"red fox"', "a red", "fox")
    assert not await finds('"red fox"', "a red " * 300, "fox")
    assert parse_query('"red fox"').highlights(["a red", "fox"]) == []


@pytest.mark.parametrize("filler", ["the " * 300, "a b c d e " * 4000], ids=["repeats", "length"])
async def test_phrases_are_found_where_positions_run_out(finds, filler):
    text = f"{filler} the last max_retries"
    assert await finds('"the last max_retries"', text)
    assert not await finds('"last the"', text)
    assert not await finds("last -max_retries", text)


@pytest.mark.parametrize(
    "pieces",
    [
        [chr(code) for code in range(0x20000, 0x2A000)],
        [chr(upper) + chr(lower) for upper in range(0x410, 0x430) for lower in range(0x430, 0x450)],
        ["ﷺ", "'", "\\", "\u0301"],
    ],
    ids=["ideographs", "humps", "expanding"],
)
async def test_the_largest_texts_stay_within_what_postgres_takes(finds, pieces):
    choose = random.Random(1).choices
    text = " ".join("".join(choose(pieces, k=12)) for _ in range(11_000))
    text = f"start {text}".encode()[: 512 * 1024].decode(errors="ignore")
    assert await finds("start pkg/quokka.py", f"{text} pkg/quokka.py")


async def test_a_log_of_hashes_is_searched_to_its_end(finds):
    source = random.Random(1)
    log = " ".join(f"{source.getrandbits(24):06x}" for _ in range(74_000))
    text = f"{log} git push --force {HASH} src/Cafés.py"
    query = "push --force 9f3c2ab src/cafe.py"
    assert await finds(query, text)
    lines = text.replace("0 ", "0\n")
    assert parse_query(query).highlights([lines]) == ["push", "force", HASH, "src/Cafés.py"]


async def test_a_huge_paste_finds_its_message_or_nothing(finds):
    text = " ".join(f"w{number}" for number in range(800))
    assert await finds(text, text)
    assert await finds(f'"{text}"', text)
    assert not await finds(f"{text} absent", text)
    assert not await finds(f"{text} " * 100 + "absent", text)
    assert parse_query("i." * 1000).tsquery is None


@pytest.mark.parametrize("query", ["", " \t\n", "\u3000\u00a0"])
def test_a_blank_query_is_refused(query):
    with pytest.raises(Refusal, match="blank") as refusal:
        parse_query(query)
    assert refusal.value.code == Code.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("deploy", "Deployed, deploying, Deployed!", ["Deployed", "deploying"]),
        ("CAFE 部署", "明天部署服务 café", ["部署", "café"]),
        ("acme max_retries", CODE, ["max_retries", "acme"]),
        ("user", "call getUserName()", ["getUserName"]),
        ('"it is"', "Is IT? It - is", ["It", "is"]),
        ("red dog or fox -hen", "red fox", ["fox"]),
        ("rm -rf 9f3c2ab", f"\x1b[1mrm\x1b[0m -fr {HASH}", ["rm", "fr", HASH]),
        ("👍 c++", "C++ 👍🏽", ["C++", "👍🏽"]),
    ],
)
def test_highlights_are_the_words_as_they_stand(query, text, expected):
    assert parse_query(query).highlights([text]) == expected


pieces = st.one_of(
    st.sampled_from(
        [*"  \n-_./'\"\\:&|!()+#“，éßİ部署ก้कि्🚀\u0301\u200d", "or", "get", "Name", "7"]
    ),
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"),
)
texts = st.lists(pieces, min_size=1, max_size=40).map("".join).filter(str.strip)


@given(texts)
@example('-"a"b "a"-b -or')
async def test_a_message_is_found_by_each_of_its_words(finds, text):
    for word in text.split():
        assert await finds(word, text), word


@given(texts.map(lambda text: re.sub(f"[{QUOTES}]", "x", text)), st.data())
async def test_a_message_is_found_and_highlighted_by_any_phrase_of_it(finds, text, data):
    words = text.split()
    start = data.draw(st.integers(0, len(words) - 1))
    phrase = '"{}"'.format(" ".join(words[start : start + data.draw(st.integers(1, 6))]))
    assert await finds(phrase, text)
    highlights = parse_query(phrase).highlights([text])
    assert highlights
    assert all(highlight in text for highlight in highlights)


few_words = st.lists(st.sampled_from(["a", "b", "a_b", "aB", "部", "署", "部署", "."]), min_size=1)


@given(few_words, few_words, st.sampled_from(["{}", '"{}"', "{} or b.a"]))
async def test_highlights_agree_with_postgres(finds, message, words, form):
    text, query = " ".join(message), form.format(" ".join(words))
    assert await finds(query, text) == bool(parse_query(query).highlights([text]))


@given(texts)
async def test_any_query_is_valid(finds, query):
    assert not await finds(query, "") or "-" in query
