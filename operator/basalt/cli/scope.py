"""Which cluster, namespace or files a command is about."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from basalt.cli.manifests.files import read_files
from basalt.cli.manifests.objects import Finding, Manifest
from basalt.cli.options import filenames

Command = Callable[..., None]


@dataclass(frozen=True, slots=True)
class Scope:
    context: str | None
    namespace: str | None
    everywhere: bool
    files: tuple[str, ...]
    selector: str | None = None

    def read(self) -> Iterable[Manifest | Finding]:
        """What the files hold."""
        return read_files(self.files)


def one_namespace(command: Command) -> Command:
    """Add kubectl's options, and hand them to the command as `scope`."""

    @click.option("--context", help="The kubeconfig context. Default: the current one.")
    @click.option("-n", "--namespace", help="The namespace. Default: the context's, or `default` for files.")
    @wraps(command)
    def scoped(
        *args: Any,
        context: str | None,
        namespace: str | None,
        everywhere: bool = False,
        files: tuple[str, ...] = (),
        selector: str | None = None,
        **rest: Any,
    ) -> None:
        command(*args, scope=Scope(context, namespace, everywhere, files, selector), **rest)

    return scoped


def any_namespace(command: Command) -> Command:
    everywhere = click.option("-A", "--all-namespaces", "everywhere", is_flag=True, help="Every namespace.")
    return everywhere(one_namespace(command))


def files_or_cluster(command: Command) -> Command:
    return filenames(required=False)(any_namespace(command))


selecting = click.option("-l", "--selector", help="Only objects with these labels, as in team=billing.")
"""Goes above one of the decorators that give a command its `scope`."""
