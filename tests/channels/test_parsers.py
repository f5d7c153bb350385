"""Names, group refs and cursors, over generated input."""

import base64
import unicodedata
from contextlib import suppress

import orjson
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from crewline.core.cursors import decode_cursor, encode_cursor
from crewline.core.errors import Refusal
from crewline.core.group_refs import GroupRef, clean_group_name, parse_group_ref
from crewline.core.names import clean_name, fold, parse_id

TYPED = st.text(
    st.sampled_from("aB /~@ßİé\u0301\u0345\u00a0") | st.characters(codec="utf-8"), max_size=12
)
PLACES = st.lists(st.integers(-(2**61), 2**61) | TYPED.filter(lambda text: "\0" not in text))


@st.composite
def group_names(draw):
    try:
        return clean_group_name(draw(TYPED))
    except Refusal:
        assume(False)


@settings(max_examples=50)
@given(st.lists(group_names(), min_size=1, max_size=3), st.sampled_from(["NFC", "NFD"]))
def test_every_group_is_named_by_its_own_ref_however_it_is_typed(names, form):
    keys = tuple(map(fold, names))
    path = unicodedata.normalize(form, " / ".join(names))
    assert parse_group_ref(f" /~Ana/{path}\n", "ref") == GroupRef(keys, True, "ana")
    assert parse_group_ref(f"/{path}", "ref") == GroupRef(keys, True)
    assert parse_group_ref(path, "ref") == GroupRef(keys, len(names) > 1)


@given(TYPED)
def test_any_text_is_a_ref_an_id_and_a_name_or_is_refused(text):
    assert abs(parse_id(text)) < 2**63
    with suppress(Refusal):
        ref = parse_group_ref(text, "ref")
        assert ref.names
        assert all(name and "/" not in name for name in ref.names)
    with suppress(Refusal):
        name = clean_name(text, "name")
        assert (clean_name(name, "name"), fold(name)) == (name, fold(text))


@given(PLACES)
def test_a_cursor_gives_back_its_place_in_its_own_list_only(place):
    cursor, types = encode_cursor("users", place), list(map(type, place))
    assert decode_cursor("users", f" {cursor}\n", types) == place
    for name, expected in [("members", types), ("users", [*types, int])]:
        with pytest.raises(Refusal):
            decode_cursor(name, cursor, expected)


@given(TYPED, st.integers(-(2**63), 2**64 - 1) | st.booleans() | st.floats() | st.none() | TYPED)
def test_a_forged_cursor_is_refused_or_fits_the_database(text, number):
    forged = base64.urlsafe_b64encode(orjson.dumps(["users", text, number])).decode()
    for cursor in (text, forged):
        with suppress(Refusal):
            name, id = decode_cursor("users", cursor, [str, int])
            assert "\0" not in name
            assert type(id) is int
            assert abs(id) < 2**63
