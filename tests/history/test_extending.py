"""The example in docs/extending.md, exactly as it is printed."""

import re
import tomllib
from pathlib import Path

from tests.support.installation import Installation

PV = "MG-LA1:CL1:HKICK"


def test_the_documented_procedure_gets_an_envelope_and_a_logbook_entry(tmp_path):
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL))
    (tmp_path / "site_tools.py").write_text(files["site_tools.py"], encoding="utf-8")
    # What an installer would leave.
    ((group, points),) = tomllib.loads(files["pyproject.toml"])["project"]["entry-points"].items()
    (info := tmp_path / "site_tools-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: site-tools\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))

    with Installation(tmp_path / "home", env={"PYTHONPATH": str(tmp_path)}).running() as sava:
        assert sava.ask("Degauss CL1 HKICK by 5")["problem"]["code"] == "policy_limits"
        assert not sava.ask("don't degauss CL1 HKICK by 0.1")["proposal"]
        assert sava.ask("Размагнить CL1 HKICK на 0,1")["proposal"]
        reply = sava.ask("Degauss CL1 HKICK by 0.1")
        assert [(c["pv"], c["low"], c["high"]) for c in reply["proposal"]["channels"]] == [(PV, -0.1, 0.1)]
        assert not sava.events("WriteIntended")

        assert sava.confirm(reply)["data"]["outcome"] == "applied"
        assert [event["data"]["value"] for event in sava.events("WriteIntended")] == [0.1, -0.05, 0.025, 0]
        (entry,) = sava.json("log")
        assert entry["subsystem"] == "magnets" and "Back at its setpoint" in entry["text"]
