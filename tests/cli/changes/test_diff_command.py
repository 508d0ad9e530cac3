"""What `basalt diff` reads, how it exits, and its Markdown."""

import os

import pytest
import yaml
from click.testing import CliRunner
from markdown_it import MarkdownIt

from basalt.cli import main
from basalt.cli.changes.comparison import Comparison
from basalt.cli.changes.report import code
from basalt.sandbox.programs import program
from rig.before_the_merge import NOW, cron_job, job, run_diff, told
from rig.files import FILES, GOOD, basalt, called, schedule


def diff(*args, stdin=None):
    return CliRunner().invoke(main, ["diff", f"--from={NOW}", *map(str, args)], input=stdin)


def write(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(body))
    return path


@pytest.mark.parametrize("name", [name for name, (_, fault) in FILES.items() if fault])
def test_a_fault_on_either_side_gets_the_message_of_validate_and_no_comparison(name, tmp_path):
    (tmp_path / "good.yaml").write_text(GOOD)
    text = FILES[name][0]
    *messages, _summary = basalt("validate", stdin=text).stdout.splitlines()
    for sides in ("-", tmp_path / "good.yaml"), (tmp_path / "good.yaml", "-"):
        done = diff(*sides, stdin=text)
        assert (done.exit_code, done.stdout, done.stderr.splitlines()) == (2, "", messages)


def test_a_fault_is_found_in_an_object_that_python_takes_for_unchanged():
    assert run_diff(called(at="1:00", suspend=True), called(at="1:00", suspend=1)).exit_code == 2


@pytest.mark.parametrize("name", ["windows", "helm", "list", "repeated key"])
def test_another_way_to_save_a_file_is_no_change(name):
    assert told(GOOD, FILES[name][0]) == {}


def test_an_object_that_moves_to_another_file_is_no_change(tmp_path):
    write(tmp_path / "old/a.yaml", called(at="1:00"))
    write(tmp_path / "new/team/b.yml", called(at="1:00"))
    done = diff(tmp_path / "old", tmp_path / "new")
    assert (done.exit_code, done.output) == (0, "")
    assert "is added" in diff(os.devnull, tmp_path / "new").stdout


def test_a_kustomization_is_rendered_and_one_inside_a_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(program("kubectl").parent))
    write(tmp_path / "base/a.yaml", schedule(at="1:00", jobTemplate=job()))
    write(tmp_path / "base/kustomization.yaml", {"resources": ["a.yaml"]})
    overlay = {"resources": ["../base"], "images": [{"name": "app", "newTag": "2"}]}
    write(tmp_path / "prod/kustomization.yaml", overlay)
    assert "image: app:1 becomes app:2" in diff(tmp_path / "base/a.yaml", tmp_path / "prod").stdout
    whole = diff(tmp_path, tmp_path)
    assert (whole.exit_code, "render it first" in whole.stderr) == (2, True)
    write(tmp_path / "prod/kustomization.yaml", {"resources": ["absent.yaml"]})
    broken = diff(tmp_path / "base/a.yaml", tmp_path / "prod")
    assert (broken.exit_code, broken.stdout, "absent.yaml" in broken.stderr) == (2, "", True)


def test_a_suspend_that_the_hand_over_hides_is_a_fault_and_not_silence(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(program("kubectl").parent))
    running = write(tmp_path / "prod/a.yaml", cron_job()).read_text()
    imported = basalt("import", "--keep-cronjobs", f"--component={tmp_path}/prod/hand-over", stdin=running)
    (tmp_path / "prod/schedules.yaml").write_text(imported.stdout)
    write(
        tmp_path / "prod/kustomization.yaml",
        {"resources": ["a.yaml", "schedules.yaml"], "components": ["hand-over"]},
    )
    off = yaml.safe_dump(cron_job() | {"spec": {"suspend": True}})
    write(tmp_path / "top/kustomization.yaml", {"resources": ["../prod"], "patches": [{"patch": off}]})
    done = diff(tmp_path / "prod/a.yaml", tmp_path / "top")
    assert (done.exit_code, "turns nothing off" in done.stderr) == (2, True)


def test_whatever_would_hide_a_change_exits_with_2(monkeypatch):
    twice = run_diff(called(at="2:00"), [called(at="1:00"), called(at="2:00")])
    assert (twice.exit_code, "is also defined at" in twice.stderr) == (2, True)
    assert [diff(*sides).exit_code for sides in (("-", "-"), ("absent.yaml", os.devnull))] == [2, 2]
    monkeypatch.setattr(Comparison, "changes", None)
    assert run_diff(GOOD, GOOD).exit_code == 2


def test_a_cycle_is_a_fault_and_a_long_chain_is_not():
    cycle = run_diff([], [called("a", after=["b"]), called("b", after=["a"])])
    assert (cycle.exit_code, "there is a cycle" in cycle.stderr) == (2, True)
    chain = [called(f"n{n}", after=[f"n{n + 1}"]) for n in range(120)]
    assert len(told([*chain, called("n120", at="1:00")], [*chain, called("n120", at="2:00")])) == 121


def inline_tokens(markdown):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    assert not [token for token in tokens if token.type in ("html_block", "fence", "table_open")]
    return [child for token in tokens for child in token.children or ()]


MARKUP = ["`@team`", "``", "<img src=x>", "[a](http://b) #1", "a\n\n# b", "**{}**", "| a |", "\\", "\x1b[31m"]


@pytest.mark.parametrize("text", MARKUP)
def test_in_markdown_what_users_wrote_stays_text(text):
    def with_payload(value):
        return schedule(at="1:00", http={"url": "http://a", "payload": {f"{text}user": value}})

    changed = run_diff(with_payload("a"), with_payload(f"user{text}"), "-o", "markdown")
    faulty = run_diff([], called(f"user{text}", at="1:00"), "-o", "markdown")
    assert (changed.exit_code, faulty.exit_code) == (1, 2)
    for done in changed, faulty:
        tokens = inline_tokens(done.stdout)
        assert {token.type for token in tokens} <= {"text", "code_inline", "strong_open", "strong_close"}
        assert {token.type for token in tokens if "user" in token.content} == {"code_inline"}
        assert "\x1b" not in done.output


def test_a_code_span_has_no_longer_fence_than_github_takes():
    assert code(f"a{'`' * 90}@team") == f"`a{'`' * 90}@team`"


def test_markdown_names_objects_that_change_alike_together_and_the_gravest_first():
    old = [*(called(f"n{n:02}", at="2:00") for n in range(12)), called("z", at="2:00")]
    new = [called(f"n{n:02}", at="2:00", timeout="1h") for n in range(12)]
    assert run_diff(old, new, "-o", "markdown").stdout.split("\n\n") == [
        "### This changes the runs of 13 objects",
        "**Schedule** `default/z`",
        "- is removed, so tonight's 02:00 (Tue 2027-03-02) and all later slots are dropped",
        f"**12 Schedules** {', '.join(f'`default/n{n:02}`' for n in range(10))} and 2 more",
        "- `timeout` is added: `1h`",
        f"This is as if it were applied at {NOW}. Slots are in each object's own time zone.\n",
    ]
    assert run_diff(old, old, "-o", "markdown").output == ""


def test_markdown_fits_in_a_comment_and_says_what_it_leaves_out():
    def fleet(value):
        return [called(f"n{n}", at="1:00", parameters={"a": f"{n}{value * 99}"}) for n in range(300)]

    markdown = run_diff(fleet("a"), fleet("b"), "-o", "markdown").stdout
    assert len(markdown) < 65_536
    assert f"no room for {300 - markdown.count('**Schedule**')} more objects" in markdown


def test_with_strict_a_warning_fails_validate():
    warned = FILES["repeated key"][0]
    assert basalt("validate", stdin=warned).exit_code == 0
    done = basalt("validate", "--strict", stdin=warned)
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (1, "0 faults, 1 warning, 1 valid object.")
    assert basalt("validate", "--strict", stdin=GOOD).exit_code == 0
