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
    assert finder(["M1:Gap.VAL", "M1:Gap.RBV"])("gap") == ["M1:Gap.RBV"]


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


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("BPMs after BPM 5", "67"), ("the BPM before BPM 5", "4"), ("BPMs up to the third", "123"), ("odd BPMs", "1357"),
     ("from BPM 6 onwards", "67"), ("чётные пикапы", "246"), ("the middle BPM", "4"), ("BPMs after BPM 7", "")],
)  # fmt: skip
def test_runs_of_devices(text, numbers):
    assert finder(f"BPM{number}:X" for number in range(1, 8))(text) == [f"BPM{number}:X" for number in numbers]


@pytest.mark.parametrize(
    "text",
    [
        "corrector setpoints, so that I can fix the vertical orbit",
        "The vertical orbit is bad. Show the corrector setpoints",
        "vertical corrector setpoints for orbit feedback",
        "I want to change the vertical orbit",
    ],
)
def test_a_purpose_lends_only_its_plane(text):
    assert finder(["BPM1:Y", "HCM1:SP", "VCM1:SP", "VCM1:RB"])(text) == ["VCM1:SP"]


def test_an_abbreviation_is_read_by_its_company():
    find = finder(["CCL:Cav1a:Amp", "CCL:Cav1b:Amp", "X1:Cav1a:Amp", "X1:QFA1:Amp", "Cryo:CM1:Level", "X1:CM1:I"])
    assert find("amplitude of cavity 1b") == ["CCL:Cav1b:Amp"]
    assert find("focusing quadrupole current") == ["X1:QFA1:Amp"]
    assert (find("cryomodules"), find("correctors")) == (["Cryo:CM1:Level"], ["X1:CM1:I"])
    assert find("amplitudes in the coupled cell line") == ["CCL:Cav1a:Amp", "CCL:Cav1b:Amp"]


def test_a_number_may_be_that_of_what_holds_the_devices():
    find = finder(f"Cryomodule{module}:Cav{number}:Phase" for module in (1, 2) for number in (1, 2))
    second = ["Cryomodule2:Cav1:Phase", "Cryomodule2:Cav2:Phase"]
    assert find("cavities in cryomodule 2") == find("резонаторы последнего криомодуля") == second
    assert find("the first cavity of the second cryomodule") == second[:1]
    find = finder(f"Branch{branch}:Gauge{number}" for branch in (1, 2) for number in (1, 2))
    assert find("gauges on branch 1") == find("gauges of the first branch") == ["Branch1:Gauge1", "Branch1:Gauge2"]


@pytest.mark.parametrize("names", [("Sol:Umes", "Sol:Uset", "Sol:Imes"), ("SOL:VRD", "SOL:VWR", "SOL:IRD")])
def test_a_quantitys_letter_is_parted_from_its_role(names):
    asked = ("solenoid voltage", "solenoid voltage setpoint", "solenoid current")
    assert list(map(finder(names), asked)) == [[name] for name in names]


def test_the_last_sentence_of_a_description_says_what_the_channel_is():
    said = {"A1:P": "Measured current", "A1:W": "Commanded current", "A1:Z": "Coil temperature"}
    channels = (Channel(name, f"Correctors for orbit correction. {last}") for name, last in said.items())
    assert search(index_of(Catalogue.of(channels), Facility()), "corrector temperature").names == ("A1:Z",)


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
RUNS = ("odd", "after", "before", "up to", "onwards", "middle", "above", "compare", "with")


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*WORDS.split(), *RUNS]), max_size=12).map(" ".join) | st.text(max_size=30))
def test_any_text_gives_only_catalogued_names(text):
    assert set(search(RING, text).names) <= set(RING.position)


@settings(max_examples=60)
@given(st.lists(st.builds(Channel, st.from_regex(r"[!-~]{1,12}", fullmatch=True), st.text(max_size=20)), max_size=5))
def test_any_catalogue_can_be_searched(channels):
    index = index_of(Catalogue.of(channels), Facility())
    for text in ("the last * in the last sector", "the second *", "* 2"):
        assert set(search(index, text).names) <= {channel.name for channel in channels}
