import tomllib

import pytest

from sava.core.olog import OlogSettings, Post
from sava.core.reply import File
from sava.core.values import Refused
from sava.infra.olog import OlogClient
from tests.support.olog import Olog


async def published(*names, **settings):
    files = [(File(name=name, media_type="image/png", sha256="0" * 64), name.encode()) for name in names]
    with Olog().running() as olog:
        async with OlogClient.opened(OlogSettings(**tomllib.loads(olog.settings)["olog"] | settings)) as client:
            await client.publish(Post("sava1", "Note", "MG-1:PS_1", files, None), perhaps_there=False)
    (log,) = olog.logs
    return log


async def test_the_searched_text_is_plain_and_a_dozen_files_keep_their_names():
    log = await published(*(names := [f"{letter}.png" for letter in "zyxwvutsrqpo"]))
    assert log["description"].startswith("MG-1:PS_1")
    assert [bytes.fromhex(file["content"]).decode() for file in log["attachments"]] == names


async def test_a_refused_kind_of_file_does_not_cost_the_entry():
    log = await published("phone.heic")
    assert not log["attachments"] and "They are in SAVA" in log["description"]
    with pytest.raises(Refused, match="logbook"):
        await published("a.png", logbook="Missing")
