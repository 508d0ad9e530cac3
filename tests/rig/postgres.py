"""A throwaway PostgreSQL on loopback, with passwords and TLS, and a PgBouncer to put before it."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import asyncpg

from basalt.sandbox.credentials import Credentials
from basalt.sandbox.parts import Part, free_port
from basalt.sandbox.programs import Package, program

PASSWORD = "sesame"
IS_ROOT = os.geteuid() == 0


def unprivileged(*command):
    """PostgreSQL and PgBouncer refuse to run as root."""
    if not IS_ROOT:
        return list(command)
    nobody = pwd.getpwnam("nobody")
    return ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups", *command]


@contextmanager
def readable_cache():
    """No other user can read what is installed under root's home."""
    with mock.patch.dict(os.environ, {"BASALT_CACHE": "/var/cache/basalt"} if IS_ROOT else {}):
        yield


@readable_cache()
def postgres_command(name):
    return unprivileged(program(name))


@readable_cache()
def pgbouncer_command():
    return unprivileged(program("pgbouncer", Package(("pgbouncer",), debian="pgbouncer", any_version=True)))


class Postgres:
    """Every role logs in with a password. The certificate, `ca`, is for localhost and 127.0.0.1."""

    def __init__(self, folder):
        self.port = free_port()
        self._folder = folder
        self._numbers = itertools.count()
        keys = Credentials(folder, "")
        keys.key.chmod(0o600)
        self.ca = keys.certificate.read_text()
        (folder / "password").write_text(PASSWORD)
        if IS_ROOT:
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, "nobody")
        initdb = ["-D", "data", "-U", "postgres", "--pwfile=password", "-A", "scram-sha-256", "--no-sync"]
        initdb += ["-E", "UTF8", "--no-locale"]
        subprocess.run(
            [*postgres_command("initdb"), *initdb], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "ssl": "on",
            "ssl_cert_file": keys.certificate,
            "ssl_key_file": keys.key,
        }
        command = [*postgres_command("postgres"), "-D", "data", *(f"--{k}={v}" for k, v in settings.items())]
        self.server = Part("postgres", command, folder, self._is_ready)

    def _is_ready(self, data="data"):
        status = self._folder / data / "postmaster.pid"
        return status.exists() and "ready" in status.read_text().split()

    def url(self, database="postgres", user="postgres", password=PASSWORD, port=None):
        return f"postgresql://{user}:{password}@127.0.0.1:{port or self.port}/{database}"

    async def execute(self, sql, database="postgres", user="postgres"):
        """Run a script of any number of statements."""
        connection = await asyncpg.connect(self.url(database, user), ssl=False)
        try:
            await connection.execute(sql)
        finally:
            await connection.close()

    async def fetch(self, sql, *arguments, database="postgres", user="postgres"):
        connection = await asyncpg.connect(self.url(database, user), ssl=False)
        try:
            return [tuple(row) for row in await connection.fetch(sql, *arguments)]
        finally:
            await connection.close()

    async def fresh_database(self):
        name = f"test_{next(self._numbers)}"
        await self.execute(f"create database {name}")
        return name

    def stop(self):
        """Stop without waiting for clients to leave. `server.start()` brings it back."""
        if self.server.running:
            self.server.signal(signal.SIGINT)
        self.server.stop()

    @contextmanager
    def replica(self):
        """The port of a streaming standby, which at once cancels a query that holds up recovery."""
        self.stop()
        subprocess.run(unprivileged("cp", "-a", "data", "replica"), cwd=self._folder, check=True)
        (self._folder / "replica/standby.signal").touch()
        self.server.start()
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": (port := free_port()),
            "unix_socket_directories": "",
            "fsync": "off",
            "primary_conninfo": self.url(),
            "max_standby_streaming_delay": 0,
        }
        command = [
            *postgres_command("postgres"),
            "-D",
            "replica",
            *(f"--{k}={v}" for k, v in settings.items()),
        ]
        standby = Part("replica", command, self._folder, lambda: self._is_ready("replica"))
        try:
            standby.start()
            yield port
        finally:
            standby.kill()
            shutil.rmtree(self._folder / "replica")

    @contextmanager
    def pgbouncer(self):
        """The port of a pooler in transaction mode that wipes its one connection after each transaction."""
        port = free_port()
        (self._folder / "users.txt").write_text(f'"postgres" "{PASSWORD}"\n')
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\n"
            "default_pool_size = 1\nserver_reset_query_always = 1\n"
        )

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        command = [*pgbouncer_command(), "pgbouncer.ini"]
        pooler = Part("pgbouncer", command, self._folder, listens)
        try:
            pooler.start()
            yield port
        finally:
            pooler.kill()


@contextmanager
def running_postgres():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="basalt-postgres-") as folder:
        postgres = Postgres(Path(folder))
        try:
            postgres.server.start()
            yield postgres
        finally:
            postgres.stop()
