import itertools

import pytest

from tests.support.installation import Installation
from tests.support.telegram import BotApi

NUMBERS = itertools.count()


@pytest.fixture(scope="package")
def telegram():
    with BotApi().running() as api:
        yield api


@pytest.fixture(scope="package")
def site(telegram, tmp_path_factory):
    """One installation with a bot for all of these tests, since loading aiogram takes seconds."""
    settings = telegram.settings + '[voice]\nwhisper = "openai/whisper-base"\n'
    with Installation(tmp_path_factory.mktemp("home"), settings=settings).running() as installation:
        yield installation


@pytest.fixture
def person(telegram, site):
    def add(role="operator", lang="en"):
        account = telegram.person(site, name := f"person{next(NUMBERS)}", role, lang)
        account.name = name
        return account

    telegram.rejections.clear()
    return add
