"""Finding by words in catalogues of different styles."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sava.core.catalogue import Catalogue, Channel
from sava.core.config import Facility
from sava.core.finding.index import index_of
from sava.core.finding.search import search
from sava.core.lexicon import glossary, lexicon
from tests.finder import facilities

RING = index_of(Catalogue.of(facilities.load("light_source")[0]), Facility())


def finder(names, toml=""):
    index = index_of(Catalogue.of(map(Channel, names)), Facility.checked(toml))
    return lambda text: list(search(index, text).names)


@pytest.mark.parametrize("name", facilities.OPEN + facilities.ASIDE)
def test_other_facilities(name):
    assert facilities.score(name) >= 0.85


@pytest.mark.parametrize(
    "form",
    ["GUN:{}:{}", "Gun{}{}", "gun_{}_{}", "GUN{}{}", "gun-{}.{}"],
)
def test_names_are_read_however_they_are_joined(form):
    case = str.upper if form.isupper() else str.lower if form.islower() else str
    names = [form.format(case(what), case(role)) for what in ("Volt", "Curr") for role in ("Set", "Mon")]
    find = finder(names)
    assert find("what is the gun voltage?") == [names[1]]
    assert find("set the gun voltage") == [names[0]]
    assert find("all values of the gun current") == names[2:]


def test_an_unmarked_channel_beside_a_readback_is_the_setpoint():
    find = finder(["M1:Gap", "M1:Gap_RBV"])
    assert (find("gap"), find("gap setpoint")) == (["M1:Gap_RBV"], ["M1:Gap"])


def test_counting_is_numeric_in_an_alphabetical_list():
    find = finder(sorted(f"BPM{number}:X" for number in range(1, 13)))
    assert find("the last two BPMs") == ["BPM11:X", "BPM12:X"]


@pytest.mark.parametrize("text", ["klystron power", "BPM humidity", "BPM 9 in sector 2", "sector 40", "bananas", ""])
def test_nothing_is_found_for_what_is_not_there(text):
    assert search(RING, text).names == ()


def test_words_that_fit_nothing_are_reported():
    choice = search(RING, "purple vertical tune")
    assert (choice.names, choice.ignored) == (("SR:TUNE:Y",), ("purple",))


def test_names_and_patterns():
    assert search(RING, "SR:TUNE:X").names == ("SR:TUNE:X",)
    assert search(RING, "sr:tune:*").names == ("SR:TUNE:X", "SR:TUNE:Y")


def test_a_facility_adds_its_own_words():
    toml = """
    [words]
    synonyms = ["corrector|ZZ|бублик", "K7|north wing"]
    channels = { "fast steerers|быстрые" = ["K2:ZZ[12]:*"] }
    """
    find = finder([f"K{wing}:ZZ{number}:I" for wing in (2, 7) for number in (1, 2, 3)], toml)
    assert find("ток второго бублика in the north wing") == ["K7:ZZ2:I"]
    assert find("last corrector in the north wing") == ["K7:ZZ3:I"]
    assert find("fast steerers") == ["K2:ZZ1:I", "K2:ZZ2:I"]
    assert any({"steerer", "бублик"} <= set(group) for group in glossary(Facility(toml)))


def test_the_lexicon_refers_only_to_its_own_concepts():
    concepts = lexicon(()).concepts
    linked = {name for concept in concepts.values() for name in (*concept.implies, *concept.read_for, *concept.near)}
    assert linked <= set(concepts)


WORDS = "first last 2 12 9999999999 1.5 to and , but all of in sector BPM quads x set not * # - A по с два ² ٣ 's"


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join) | st.text(max_size=30))
def test_any_text_gives_only_catalogued_names(text):
    assert set(search(RING, text).names) <= set(RING.position)


@settings(max_examples=60)
@given(st.lists(st.builds(Channel, st.from_regex(r"[!-~]{1,12}", fullmatch=True), st.text(max_size=20)), max_size=5))
def test_any_catalogue_can_be_searched(channels):
    index = index_of(Catalogue.of(channels), Facility())
    for text in ("the last * in the last sector", "the second *", "* 2"):
        assert set(search(index, text).names) <= {channel.name for channel in channels}
