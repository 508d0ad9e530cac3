"""What `basalt sandbox` says when it cannot start."""

import platform
import sys

import pytest
from click.testing import CliRunner

from basalt.cli.commands.sandbox import command
from basalt.sandbox import control_plane
from basalt.sandbox.node import machine


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    result = CliRunner().invoke(command)
    assert result.exit_code == 1
    assert "pip install '.[sandbox]'" in result.output


def test_an_unsupported_version_is_refused_with_the_choices():
    result = CliRunner().invoke(command, ["--kubernetes", "1.29"])
    assert result.exit_code == 2
    assert "'1.30'" in result.output


@pytest.fixture
def node_error(monkeypatch, tmp_path):
    """A Debian machine with 16 GiB. Gives the error of `--node`, which must come before any download."""
    monkeypatch.setattr(control_plane, "interrupt_on_signals", lambda: None)
    monkeypatch.setattr(control_plane.Sandbox, "_prepare", lambda *_: pytest.fail("the sandbox has started"))
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "debian"})
    monkeypatch.setattr(machine, "PROC", tmp_path)
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "meminfo").write_text("MemTotal:  33554432 kB\nMemAvailable:  16777216 kB\n")
    (tmp_path / "memory.max").write_text("max\n")
    for name in machine.TOOLS:
        (tmp_path / name).touch(0o755)

    def run():
        result = CliRunner().invoke(command, ["--node"])
        assert result.exit_code == 1
        return result.output

    return run


def test_a_node_is_refused_without_a_tool(node_error, tmp_path):
    (tmp_path / "dpkg").unlink()
    assert "this machine has no dpkg. Run it on Debian" in node_error()


def test_a_node_is_refused_on_another_distribution(node_error, monkeypatch):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "ubuntu", "PRETTY_NAME": "Ubuntu"})
    assert "this machine runs Ubuntu. Run it on Debian" in node_error()


@pytest.mark.parametrize(
    ("name", "text"), [("meminfo", "MemAvailable: 1048576 kB"), ("memory.max", "1073741824")]
)
def test_a_node_is_refused_with_too_little_memory(node_error, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert "needs 4 GiB of memory for this, and 1.0 GiB is available" in node_error()
