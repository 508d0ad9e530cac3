"""What `basalt sandbox` says when it cannot start."""

import sys

from click.testing import CliRunner

from basalt.cli.commands.sandbox import command


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    result = CliRunner().invoke(command)
    assert result.exit_code == 1
    assert "pip install '.[sandbox]'" in result.output


def test_an_unsupported_version_is_refused_with_the_choices():
    result = CliRunner().invoke(command, ["--kubernetes", "1.29"])
    assert result.exit_code == 2
    assert "'1.30'" in result.output
