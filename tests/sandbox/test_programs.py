"""Installing programs on first use, from the real package sources."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from basalt.sandbox.downloads import cache_folder
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.programs import Package, program


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BASALT_CACHE", str(tmp_path / "a cache"))


def test_racing_callers_install_once_over_an_interrupted_install(capfd):
    debris = cache_folder() / "redis-server" / "files" / "half-written"
    debris.parent.mkdir(parents=True)
    debris.touch()

    with ThreadPoolExecutor() as threads:
        launchers = list(threads.map(program, ["redis-server", "redis-cli", "redis-server"]))

    assert capfd.readouterr().err.count("Installing redis-server") == 1
    assert not debris.exists()
    for launcher in launchers:
        assert "redis" in subprocess.check_output([launcher, "--version"], text=True).lower()


def test_a_machine_with_no_source_for_a_program_is_told_what_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(SandboxError, match=r"cannot run here: it needs hello.*apt-get"):
        program("hello", Package(("hello",), debian="hello"))


@pytest.mark.skipif(not shutil.which("apt-get"), reason="needs apt")
def test_a_dependency_that_the_machine_already_has_is_unpacked_too_and_apt_stays_quiet(capfd):
    # Every Debian machine has dpkg and its dependency tar, as some have redis-server and redis-tools.
    package = Package(("tar",), debian="dpkg")

    launcher = program("tar", package)

    assert "GNU tar" in subprocess.check_output([launcher, "--version"], text=True)
    out, err = capfd.readouterr()
    assert not out
    assert [line.split()[0] for line in err.splitlines()] == [
        "Installing",
        "Reading",
        "Downloading",
        "Unpacking",
    ]
