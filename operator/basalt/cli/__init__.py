"""The command line. Each command is a module with a `command`, imported only when it is needed."""

from importlib import import_module

import click

# Each command's module and summary. The summaries are here so that --help imports no command.
_COMMANDS = {
    "backfill": ("commands.backfill", "Run the slots of a past range."),
    "cancel": ("commands.cancel", "Stop active runs and drop waiting ones."),
    "diff": ("commands.diff", "Say what a change of manifests does to the runs."),
    "due": ("commands.due", "Show what has a slot at an instant."),
    "hand-back": ("commands.hand_back", "Return CronJobs to their controller."),
    "history": ("commands.history", "Show the past runs of a Schedule or a Reconciler."),
    "import": ("commands.import_", "Turn CronJobs into Schedules."),
    "list": ("commands.list_", "List the Schedules and Reconcilers of a cluster."),
    "logs": ("commands.logs", "Print the log of a run."),
    "next": ("commands.next", "Show the coming slots."),
    "operator": ("commands.operator", "Run the operator."),
    "pause": ("commands.pause", "Hold slots back, for a while or until `resume`."),
    "render": ("commands.render", "Print the Job, the message or the request of a slot."),
    "resume": ("commands.resume", "End a pause."),
    "retry": ("commands.retry", "Run a slot again."),
    "run": ("commands.run", "Run a Schedule or a Reconciler now."),
    "sandbox": ("commands.sandbox", "Run a throwaway cluster to try manifests in."),
    "scan-sql": ("commands.scan_sql", "Print the migration for a scan function."),
    "skip": ("commands.skip", "Leave out the next slot."),
    "status": ("commands.status", "Show what needs a person, why, and what to do."),
    "timeline": ("commands.timeline", "Draw the coming day's launches, and name the herds."),
    "ui": ("commands.ui", "Open a read-only web page of the cluster's runs."),
    "validate": ("commands.validate", "Check manifests without a cluster."),
}


class _Lazy(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{_COMMANDS[cmd_name][0]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _COMMANDS[name][1]) for name in self.list_commands(ctx)])


@click.group(
    cls=_Lazy,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 for success, 1 for a fault, 2 for a mistake in the command line.",
)
@click.version_option(package_name="basalt", prog_name="basalt")
def main() -> None:
    """Basalt gives recurring work one owner."""
