"""Replies as messages, pictures and terminal text."""

import io
from datetime import UTC, datetime
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sava.core.reply import Plot, Series, say, table
from sava.ui.plots import figure, render
from sava.ui.telegram.drawing import pieces, units
from sava.ui.terminal.drawing import draw
from sava.ui.terminal.sketch import sketch

texts = st.builds(lambda text, times: text * times, st.text("a_<&*` \n🔥я", max_size=20), st.integers(1, 900))
tables = st.lists(st.tuples(texts.map(lambda text: text[:60].replace("\n", "")), st.just("1 mm")), max_size=200)


@given(st.lists(texts | tables.map(lambda rows: table(("pv", "value"), rows)), min_size=1, max_size=4))
def test_any_reply_is_cut_into_valid_messages_that_lose_nothing(blocks):
    made = pieces(["Lead", *blocks])
    assert "".join("".join(piece.text for piece in made).split()) == "Lead" + "".join("".join(map(str, blocks)).split())
    for piece in made:
        assert piece.text.strip() and units(piece.text) <= 4096
        assert all(length > 0 and offset + length <= units(piece.text) for offset, length in piece.tables)


def night(zone):
    start = datetime(2026, 11, 1, 7, tzinfo=UTC).timestamp()  # clocks in Los Angeles go back two hours later
    x = tuple(start + 1800 * n for n in range(9))
    position = Series(label="_PK3 $x$ <b>", x=x, y=(1, 2, None, 3, None, 2, 1, 2, 3), units="mm")
    return Plot(title="Ночь", timezone=zone, series=(position, Series(label="CL1", x=x, y=(0.5,) * 9, units="mrad")))


def test_a_picture_has_its_zones_times_its_gaps_and_a_second_axis():
    page = figure(night("America/Los_Angeles"))
    left, right = page.axes
    assert (left.get_ylabel(), right.get_ylabel()) == ("mm", "mrad")
    assert left.get_xlabel() == "2026-11-01, America/Los_Angeles"
    assert [label.get_text() for label in left.get_xticklabels()][-1] == "03:00"
    assert str(left.lines[0].get_ydata()[2]) == "nan"
    assert Image.open(io.BytesIO(render(night("UTC")))).size[0] > 1000
    assert not ElementTree.fromstring(render(night("UTC"), "svg")).findall(".//{*}b")


numbers = st.floats(-1e12, 1e12).map(lambda value: round(value, 9))
series = st.builds(
    lambda points, style: Series(label="s", x=tuple(x for x, _ in points), y=tuple(y for _, y in points), style=style),
    st.lists(st.tuples(numbers, st.none() | numbers), max_size=6),
    st.sampled_from(("line", "step", "points")),
)


@given(st.lists(series, max_size=3), st.integers(40, 200))
def test_any_text_plot_fits_the_terminal(series, width):
    lines = sketch(Plot(title="t", series=tuple(series)).model_dump(), width)
    assert max(sum(len(text) for _, text in line) for line in lines) <= width


def test_a_text_orbit_has_each_pickup_on_its_side_of_the_axis():
    orbit = Plot(title="x", x_ticks=("PK3", "PK4"), series=(Series(label="x", x=(0, 1), y=(0.2, -0.2), units="mm"),))
    lines = draw(say("Orbit\x1b[2J", orbit, machine="twin").model_dump()).split("\n")
    assert lines[0] == "[twin] Orbit�[2J"
    top, bottom, names = lines[3], lines[-2], lines[-1]
    assert (top.split()[0], bottom.split()[0]) == ("0.2", "-0.2")
    assert (names[top.index("●") - 1 :][:3], names[bottom.index("●") - 1 :][:3]) == ("PK3", "PK4")
