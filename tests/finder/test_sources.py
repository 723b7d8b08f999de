"""Reading channel lists as facilities keep them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import openpyxl
import pytest

from sava.core.catalogue import Channel
from sava.core.values import Refused
from sava.infra.channel_lists import Options, macros, sources
from tests.support.ioc import Ioc

DATABASE = r"""
# record(ai, "$(COMMENTED)")
record(ai, "$(P):Temp$(N=1)") {
    field(DESC, "Coil #$(N=1) \"hot\" {side}")  # a remark
    field(EGU, degC)
    field(INP, {const: 1})
    alias("${P}:T")
}
grecord(ao,$(P):$(WHAT_$(KIND)))
alias("$(P):T", "OLD:T")
"""
MACROS = "P=A,KIND=Q,WHAT_Q=Cur"
TWO = [Channel("A:X", "Положение пучка, по x", "mm"), Channel("A:Y", "Ток в обмотке", "A")]


@pytest.fixture
def read(tmp_path):
    def read(name, content, defined="", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return sources.read(str(tmp_path / name), Options(macros.definitions(defined), **options))

    return read


def test_a_database_has_the_names_that_an_ioc_gives_it(read, tmp_path):
    channels = read("a.db", DATABASE, MACROS)
    assert channels[0] == Channel("A:Temp1", 'Coil #1 "hot" {side}', "degC")
    plain = macros.expand(DATABASE.replace("$(COMMENTED)", ""), macros.definitions(MACROS))
    with Ioc(tmp_path, plain).running() as ioc:
        assert {channel.name for channel in channels} == set(ioc.shell("dbl").split())


def test_substitutions_with_includes(read, tmp_path):
    (tmp_path / "inner.db").write_text('record(ai, "$(P):$(S)") { field(DESC, "$(D=none)") }')
    (tmp_path / "outer.template").write_text('substitute "S=X"\ninclude "inner.db"\n')
    text = """
    global { D="two, words" }
    file "$(TOP)/db/outer.template" { pattern { P } { "$(P)1" } { B } }
    file inner.db { { P=C, S=Y, D="" } }
    """
    found = [channel[:2] for channel in read("a.substitutions", text, "P=A")]
    assert found == [("A1:X", "two, words"), ("B:X", "two, words"), ("C:Y", "")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.db", 'record(ai, "$(P):$(R)") {}', "undefined macro P, R"),
        ("a.db", 'record(ai, "A") {\nrecord(ai, "B") {}', "brace is missing after A"),
        ("a.db", 'include "a.db"', "includes itself"),
        ("a.db", 'include "b.db"', "b.db is not found"),
        ("a.substitutions", "pattern { A", "closing brace"),
        ("a.csv", "channel,address\nGunVolts,GV1", "'channel' and 'address' could each"),
        ("a.csv", "type,length\nDrift,1", "no column holds channel names"),
        ("a.csv", "name\nA:X\nA:Ж", "line 3"),
        ("a.txt", "$(P):X", "undefined macro"),
        ("a.txt", "", "no channels"),
        ("a.csv", "name,units\n", "no rows under its headings"),
        ("a.xlsx", "name\nA:X", "not a spreadsheet"),
    ],
)
def test_a_mistake_is_named(read, name, content, cause):
    with pytest.raises(Refused, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    "content",
    [
        'name,description,units\nA:X,"Положение пучка, по x",mm\nA:Y,Ток в обмотке,A\n',
        "Каналы линака;;\r\n;;\r\nКанал;Описание;Ед. изм.\r\n"
        "A:X;Положение пучка, по x;mm\r\n;;\r\nA:Y ;Ток в обмотке;A".encode("cp1251"),
        "EGU\tPV Name\tDESC\nmm\tA:X\tПоложение пучка, по x\nA\tA:Y\tТок в обмотке\n".encode("utf-16"),
        "\ufeffsep=;\n#;NAME;Comment;Unit\n1;A:X;Положение пучка, по x;mm\n2;A:Y;Ток в обмотке;A\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read("a.csv", content) == TWO


@pytest.mark.parametrize("total", ["Total,3", "Итого:,3"])
def test_a_total_is_no_channel_and_a_sector_is_a_whole_number(read, total):
    channels = read("a.csv", f"name,sector\nA:X,1.0\nTotal:X,2.0\n{total}\n")
    assert channels == [Channel("A:X", keywords="sector 1"), Channel("Total:X", keywords="sector 2")]
    assert read("a.txt", "Gap\nTotal\n") == [Channel("Gap"), Channel("Total")]


@pytest.mark.parametrize(("units", "encoding"), [("мм", "utf-8"), ("кВ", "cp1251"), ("°C", "cp1252"), ("µA", "utf-8")])
def test_units_may_be_all_that_is_not_ascii(read, units, encoding):
    assert read("a.csv", f"name,units\nA:X,{units}\n".encode(encoding)) == [Channel("A:X", units=units)]


def test_a_workbook(tmp_path):
    book, options = openpyxl.Workbook(), Options()
    book.active.append(["Written by", "the magnet group"])
    sheet = book.create_sheet("Linac")
    for row in (["Channel list"], [], ["PV", "Description", "Units"], *(channel[:3] for channel in TWO)):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert sources.read(str(tmp_path / "a.xlsx"), options) == TWO
    assert "left out" in options.warnings[0]


def test_plain_lists(read):
    assert read("a.txt", "# magnets\nGunChannel\n\nQF1_SP  # spare\n") == [Channel("GunChannel"), Channel("QF1_SP")]
    assert read("a.txt", "A:X  position, in x\nA:Y\n") == [Channel("A:X", "position, in x"), Channel("A:Y")]


def test_a_row_with_a_readback_and_a_setpoint(read):
    assert read("a.csv", "name,field,get_pv,set_pv\nQ1,b1,Q1:I,Q1:I:W\nB1,x,B1:X,") == [
        Channel("Q1:I", device="Q1", keywords="b1 readback"),
        Channel("Q1:I:W", device="Q1", keywords="b1 setpoint"),
        Channel("B1:X", device="B1", keywords="x readback"),
    ]


def test_a_chosen_column_settles_a_doubt(read):
    channels = read("a.csv", "channel,address\nGunVolts,GV1", columns=("address",))
    assert channels == [Channel("GV1", device="GunVolts")]


class ChannelFinder(BaseHTTPRequestHandler):
    """A stand-in that, like the real one, caps a page without saying so."""

    names = [f"SR:{number:03}" for number in range(25)]

    def do_GET(self):
        url = urlsplit(self.path)
        after = dict(parse_qsl(url.query)).get("~search_after", "")
        about = {"properties": [{"name": "recordDesc", "value": "Gap"}], "tags": [{"name": "ids"}]}
        page = [{"name": name, **about} for name in self.names if name > after][:10]
        if ("~tag", "spare") in parse_qsl(url.query):  # a channel must have every tag that is asked for
            page = []
        self.send_response(200 if url.path.startswith("/ChannelFinder/resources/channels") else 404)
        self.end_headers()
        self.wfile.write(json.dumps(len(page and self.names) if url.path.endswith("count") else page).encode())

    def log_message(self, *_):
        pass


def test_channel_finder_is_read_to_its_last_page(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), ChannelFinder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        channels = sources.read(f"http://{address}", Options())
        with pytest.raises(Refused, match="no channels"):
            sources.read(f"http://{address}?~tag=spare&~tag=ids", Options())
        with pytest.raises(Refused, match="404") as refusal:
            sources.read(f"http://me:secret@{address}/elsewhere", Options())
        server.shutdown()
    assert channels == [Channel(name, "Gap", keywords="ids") for name in ChannelFinder.names]
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
def test_one_russian_word_in_a_file_stays_russian(tmp_path, encoding):
    (path := tmp_path / "a.db").write_text('record(ao, "LI:Q1:I") {\n  field(DESC, "Ток one")\n}\n', encoding)
    assert sources.read(str(path), Options()) == [Channel("LI:Q1:I", "Ток one")]
