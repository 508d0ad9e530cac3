"""The guide to a customers' table, with its commands and its worker as they are printed."""

import asyncio
import json
import os

from basalt.sandbox.programs import Package, program
from rig.brokers import redis_server, running
from rig.manual import ROOT, Terminal, blocks
from rig.postgres import running_postgres
from rig.schedules import Declared, served, until
from rig.workers import node_modules

GUIDE = "per-customer.md"
PSQL = Package(("psql",), "postgresql", "postgresql-client", True, ("usr/lib/postgresql/*/bin",))
EDITS = """
    update accounts set digest_cron = null, digest_changed_at = now() + interval '1 hour';
    update accounts set digest_cron = '@every 2s', digest_changed_at = now() where id = 100;
    update accounts set time_zone = 'Berlin' where id = 5"""
"""So that the test waits for no whole minute, and meets no 08:00."""


def worker(folder, broker):
    (folder / "node_modules").mkdir()
    (folder / "node_modules/bullmq").symlink_to(node_modules() / "bullmq6")
    code = blocks(GUIDE, "js")[0].replace('host: "redis"', f'host: "127.0.0.1", port: {broker.port}')
    (folder / "worker.mjs").write_text(f"""{code}
        import fs from "node:fs";
        function sendDigest(...given) {{ fs.appendFileSync("sent", JSON.stringify(given) + "\\n"); }}""")
    (folder / "sent").touch()
    return running("worker", [program("node"), "worker.mjs"], folder, lambda: True)


def test_the_guide_works_as_it_is_written(cluster, tmp_path):
    with (
        running_postgres() as postgres,
        redis_server(tmp_path / "redis") as broker,
        served(cluster, tmp_path, replicas=1) as site,
        worker(tmp_path, broker),
    ):
        terminal = Terminal(tmp_path, site)
        terminal.environment["PATH"] += f"{os.pathsep}{program('psql', PSQL).parent}"
        (tmp_path / "examples").symlink_to(ROOT / "examples")

        def sent():
            return [json.loads(line) for line in (tmp_path / "sent").read_text().split("\n")[:-1]]

        give_the_table, apply, answer_a_customer = blocks(GUIDE)
        terminal.run(give_the_table, ADMIN_URL=postgres.url(), DB=postgres.url().partition("@")[2])
        asyncio.run(postgres.execute(EDITS))
        site.secret("redis", url=broker.url)
        terminal.run("cd examples/customer-digests", apply)
        Declared(site, "digest").reaches("succeeded", 2)
        assert "1 sent" in terminal.run("basalt history digest")
        assert "row 5: time_zone: 'Berlin'" in terminal.run("basalt status", exit_code=1)
        assert "08:00" in terminal.run(answer_a_customer)

        until(lambda: any(account == 17 for account, _, _ in sent()))
        assert {(account, zone) for account, _, zone in sent()} == {
            (100, "Europe/Berlin"),
            (17, "America/New_York"),
        }
        assert len({(account, slot) for account, slot, _ in sent()}) == len(sent())
