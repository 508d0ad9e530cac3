"""A stand-in cluster that the tests of one file share, and commands and a browser that look at it."""

import pytest
from click.testing import CliRunner

from basalt.cli import main
from rig import scenes
from rig.browser import chromium
from rig.showroom import showroom


@pytest.fixture(scope="module")
def shared_room(tmp_path_factory):
    with showroom(tmp_path_factory.mktemp("showroom")) as room:
        yield room


@pytest.fixture
def room(shared_room):
    shared_room.reset()
    return shared_room


@pytest.fixture(scope="module")
def broken():
    return scenes.five_broken()


@pytest.fixture
def basalt(room):
    def run(*arguments, code=0):
        environment = {"KUBECONFIG": str(room.kubeconfig), "COLUMNS": "80"}
        result = CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    yield browser
    browser.open("about:blank")
    errors, browser.errors, browser.requests = browser.errors, [], []
    assert not errors
