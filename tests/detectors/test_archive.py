import csv
from datetime import UTC, datetime, timedelta

import pytest

from sava.infra.series_file import SeriesFile, Unreadable
from tests.detectors.series import SHAPES, series
from tests.support.installation import Installation

AT = datetime(2024, 3, 12, 23, 59, 59, tzinfo=UTC).timestamp()


def read(tmp_path, text, **options):
    (tmp_path / "a.csv").write_text(text)
    return [(time_s - AT, value) for _, time_s, value in SeriesFile(tmp_path / "a.csv", **options)]


@pytest.mark.parametrize(
    "text",
    [
        "timestamp,value\n2024-03-12 23:59:59,1234.5\n2024-03-13T03:00:00+03:00,2\n",
        "\ufeffValue,Timestamp,code\r\n1234.5,2024-03-12T23:59:59Z,0\r\n\r\n2,2024-03-13T00:00:00Z,0\r\n",
        "Ток пучка\n\nВремя;Значение\n12.03.2024 23:59:59;1 234,5\n;\n13.03.2024 00:00:00;2\nИтого;1236,5\n",
        'time,value\n03/12/2024 11:59:59 PM,"1,234.5"\n03/13/2024 12:00:00 AM,2\n',
        "Date,Time,PV:A [mA]\n12/03/2024,23:59:59,1234.5\n13/03/2024,00:00:00,2\n",
        "# Channel: A\n\n# Time\tValue\tSeverity\tStatus\n2024/03/12 23:59:59.000\t1234.5\tOK\tOK\n"
        "2024/03/12 23:59:59.500\t#N/A\tINVALID\tDisconnected\n2024/03/13 00:00:00.000\t2\tOK\tOK\n",
        "1710287999,1234.5,0,0,0\n1710288000,2,0,0,0\n",
        "timestamp,value\n1710287999000,1.2345e3\n1710287999500,NaN\n1710288000000,2\n",
        "timestamp,value\n45363.99998842593,1234.5\n45364,2\n",
        'timestamp,value\n"Mar 12, 2024 23:59:59",1234.5\n13-Mar-2024 00:00:00,2\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [(0, 1234.5), (1, 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("timestamp,value\n2024-03-12,1\n2024-13-45,2\n", "line 3: '2024-13-45' is not a time"),
        ("timestamp,value\n2024-03-12,1,5\n", "line 2 has more cells"),
        ("timestamp,x,y\n2024-03-12,1,2\n", "--column"),
        ("timestamp,value\n2024-03-12,On\n2024-03-13,Off\n", "no row has both"),
    ],
)
def test_an_unclear_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(Unreadable, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("cell", ["(0.75)", "0.75-", "−0.75", '"(0,750)"', '"0,750 -"'])
def test_a_negative_number_is_read_however_a_spreadsheet_shows_it(tmp_path, cell):
    assert read(tmp_path, f"timestamp,value\n1710287999,2\n1710288000,{cell}\n") == [(0, 2), (1, -0.75)]


@pytest.mark.parametrize(("name", "step_s"), [("Дата", 86_400), ("secs", 1)])
def test_whole_numbers_are_days_in_a_column_of_dates(tmp_path, name, step_s):
    (first_s, _), (second_s, _) = read(tmp_path, f"{name},value\n45363,1\n45364,2\n")
    assert second_s - first_s == step_s


def test_a_column_can_be_chosen(tmp_path):
    assert read(tmp_path, "timestamp,X,Y [mm]\n1710287999,1,2\n", column="Y [mm]") == [(0, 2)]


def test_a_folder_is_mirrored_and_a_bad_file_costs_no_other(tmp_path):
    values, data, sava = series(SHAPES["white"], 0, 1500, "step", at=1000), tmp_path / "data", Installation(tmp_path)
    values[500] += 12
    # Timestamps repeat, and go back once.
    times = [datetime.fromtimestamp(AT, UTC) + timedelta(seconds=n // 2 * 2 - 3600 * (n > 700)) for n in range(1500)]
    stamps = [f"{at:%d.%m.%Y %H:%M:%S}" for at in times]
    (data / "rf").mkdir(parents=True)
    (data / "rf/a.csv").write_text("timestamp,value\n" + "".join(map("{},{}\n".format, stamps, values)))
    (data / "empty.csv").write_text("timestamp,value\n")
    (data / "bad.csv").write_bytes("время;значение\n".encode("cp1251"))
    done = sava.run("detect", data, "--out", data / "found", "--plot", status=1)
    assert "bad.csv" in done.stderr and "--encoding" in done.stderr
    rows = [row[:3] for row in csv.reader((data / "found/rf/a.csv").read_text().splitlines())]
    assert rows[:2] == [["timestamp", "kind", "notify"], [stamps[500], "outlier", "false"]]
    assert rows[-1] == [stamps[1029], "step", "true"]
    assert len((data / "found/empty.csv").read_text().splitlines()) == 1
    assert (data / "found/rf/a.png").read_bytes().startswith(b"\x89PNG")
    assert len(sava.json("detect", data, "--out", data / "found", status=1)["files"]) == 3
    assert "would overwrite" in sava.run("detect", data / "empty.csv", "--out", data, status=1).stderr
