"""Runs `basalt import` on an app or a broker, and reads what it prints."""

import json
from types import SimpleNamespace

from click.testing import CliRunner

from basalt.api.instant import instant, stamp
from basalt.cli import main
from basalt.cli.importers.entries import ORIGIN
from rig.files import as_list, basalt


def run_import(*args):
    """The specs by their entries' names, standard error on one line, and all of the output."""
    done = CliRunner().invoke(main, ["import", "-ojson", *map(str, args)], catch_exceptions=False)
    objects = json.loads(done.stdout)["items"] if done.stdout else []
    assert basalt("validate", stdin=as_list(objects)).exit_code == 0
    schedules = {
        each["metadata"]["annotations"][ORIGIN]: each for each in objects if each["kind"] == "Schedule"
    }
    return SimpleNamespace(
        objects=objects,
        schedules=schedules,
        specs={key: each["spec"] for key, each in schedules.items()},
        said=" ".join(done.stderr.split()),
        output=done.output,
        code=done.exit_code,
    )


def slots(imported, key, after, until, count=9000):
    """An entry's slots, as `basalt next` gives them."""
    objects = [imported.schedules[key], *(each for each in imported.objects if each["kind"] != "Schedule")]
    done = basalt("next", "-ojson", f"--from={stamp(after)}", f"--count={count}", stdin=as_list(objects))
    return [slot for slot in map(instant, json.loads(done.stdout)[0]["next"]) if slot <= until]
