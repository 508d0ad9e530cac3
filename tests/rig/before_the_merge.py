"""Runs `basalt diff` and `basalt render` on objects, and reads what they print."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner

from basalt.cli import main
from rig.files import as_list, basalt

NOW = "2027-03-01T15:00:00Z"
"""A Monday afternoon."""


def run_diff(old, new, *args, now=NOW):
    """Each side is an object, a list of them, or a file's text."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("old.yaml", "new.yaml")]
        for path, side in zip(paths, (old, new), strict=True):
            path.write_text(
                side if isinstance(side, str) else as_list([side] if isinstance(side, dict) else side)
            )
        return CliRunner().invoke(main, ["diff", f"--from={now}", *args, *map(str, paths)])


def told(old, new, *args, **options):
    """The lines about each object, by its name. The exit code must agree with them."""
    done, found = run_diff(old, new, *args, **options), {}
    for block in filter(None, done.stdout.split("\n\n")):
        lines = block.splitlines()
        for heading in (line for line in lines if not line.startswith(" ")):
            kind, title = heading.split()
            name = title.removeprefix("default/")
            found[name if kind == "Schedule" else f"{kind} {name}"] = [
                e[2:] for e in lines if e.startswith(" ")
            ]
    assert (done.exit_code, done.stderr) == (1 if found else 0, "")
    return found


def rendered(objects, *args):
    done = basalt(
        "render", "-ojson", *args, stdin=as_list([objects] if isinstance(objects, dict) else objects)
    )
    assert done.exit_code == 0, done.output
    return json.loads("[" + done.stdout.replace("}\n{", "},{") + "]")


def with_metadata(body, **metadata):
    return {**body, "metadata": {**body["metadata"], **metadata}}


def annotated(body, **values):
    notes = {f"basalt/{key.replace('_', '-')}": value for key, value in values.items()}
    return with_metadata(body, annotations=notes)


def job(pod=None, spec=None, **container):
    containers = [{"name": "main", "image": "app:1", **container}]
    return {"spec": {**(spec or {}), "template": {"spec": {"containers": containers, **(pod or {})}}}}


def cron_job(name="a", handed_over=False, **spec):
    metadata = {"name": name, **({"annotations": {"basalt/handed-over": "true"}} if handed_over else {})}
    spec = {"schedule": "0 2 * * *", "jobTemplate": job(), "suspend": handed_over, **spec}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec}
