"""A real RabbitMQ on loopback, unpacked from Debian's package on first use."""

import subprocess
from contextlib import contextmanager
from urllib.parse import quote

import amqp

from basalt.sandbox.parts import free_port
from basalt.sandbox.programs import Package, program
from rig.brokers import listens, private_ca, running

PACKAGE = Package(("erl", "erl_call", "epmd"), debian="rabbitmq-server", relocate=("/usr/lib/erlang",))
USER, PASSWORD, COOKIE = "app", "p@ss/s3cr3tmarker", "test-cookie"
SETTINGS = """
listeners.tcp.1 = 127.0.0.1:{port}
listeners.ssl.1 = 127.0.0.1:{tls_port}
ssl_options.cacertfile = {ca.file}
ssl_options.certfile = {ca.certificate}
ssl_options.keyfile = {ca.key}
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
ssl_cert_login_from = common_name
auth_mechanisms.1 = PLAIN
auth_mechanisms.2 = EXTERNAL
distribution.listener.interface = 127.0.0.1
default_user = {user}
default_pass = {password}
"""


class RabbitMQ:
    def __init__(self, folder):
        self.port, self.tls_port, self.erlang_port = free_port(), free_port(), free_port()
        self.ca = private_ca(folder, client=USER)
        self.url = f"amqp://{USER}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}//"
        self.part = None

    @contextmanager
    def channel(self):
        """A channel of py-amqp, a client that Basalt does not use."""
        with amqp.Connection(f"127.0.0.1:{self.port}", USER, PASSWORD) as connection:
            yield connection.channel()

    def declare(self, queue, **arguments):
        with self.channel() as channel:
            channel.queue_declare(queue, durable=True, auto_delete=False, arguments=arguments)

    def take(self, queue):
        """Remove and return all of a queue's messages."""
        with self.channel() as channel:
            return list(iter(lambda: channel.basic_get(queue, no_ack=True), None))

    def call(self, expression):
        """Call a function in the server, as rabbitmqctl does."""
        address = f"127.0.0.1:{self.erlang_port}"
        command = [program("erl_call", PACKAGE), "-address", address, "-c", COOKIE, "-a", expression]
        return subprocess.check_output(command, text=True)

    @contextmanager
    def memory_alarm(self):
        self.call("vm_memory_monitor set_vm_memory_high_watermark [0.0]")
        try:
            yield
        finally:
            self.call("vm_memory_monitor set_vm_memory_high_watermark [0.4]")


@contextmanager
def rabbitmq_server(folder):
    """The package's scripts expect to be installed under /usr, so this starts Erlang as they would."""
    folder.mkdir(parents=True, exist_ok=True)
    server, mapper_port = RabbitMQ(folder), free_port()
    erl = program("erl", PACKAGE)
    (home,) = erl.parent.parent.glob("files/usr/lib/rabbitmq/lib/rabbitmq_server-*")
    settings = SETTINGS.format(user=USER, password=PASSWORD, **vars(server))
    (folder / "rabbitmq.conf").write_text(settings)
    environment = {
        "HOME": folder,
        "ERL_LIBS": home / "plugins",
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": mapper_port,
        "RABBITMQ_HOME": home,
        "RABBITMQ_PLUGINS_DIR": home / "plugins",
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": server.erlang_port,
        "RABBITMQ_CONF_ENV_FILE": folder / "absent",
        "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf",
        "RABBITMQ_ADVANCED_CONFIG_FILE": folder / "absent.config",
        "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "enabled_plugins",
        "RABBITMQ_MNESIA_BASE": folder / "data",
        "RABBITMQ_LOG_BASE": folder,
        "RABBITMQ_LOGS": "-",
    }
    (folder / "enabled_plugins").write_text("[rabbitmq_auth_mechanism_ssl].")
    start = ["env", *(f"{name}={value}" for name, value in environment.items())]
    command = [*start, erl, "-noinput", "-boot", "start_sasl", "-s", "rabbit", "boot"]
    command += ["-setcookie", COOKIE, "-kernel", "inet_dist_use_interface", "{127,0,0,1}"]
    # Erlang's schedulers would otherwise spin while they are idle.
    command += ["+S", "1", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none"]
    with (
        running("epmd", [*start, program("epmd", PACKAGE)], folder, lambda: listens(mapper_port)),
        running(
            "rabbitmq", command, folder, lambda: listens(server.port) and listens(server.tls_port)
        ) as part,
    ):
        server.part = part
        yield server
