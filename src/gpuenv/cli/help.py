"""--help with headings. Typer prints those only through rich, which is slow to import."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand, TyperGroup

COMMAND_SECTIONS = {
    "Choose a stack": ("resolve", "check", "diagnose", "list", "doctor"),
    "Build and test an image": ("init", "build", "lock", "render", "audit", "certify"),
    "Use an image": ("run", "export"),
    "Publish images": ("publish", "withdraw", "keygen"),
    "Find and pull published images": ("catalog", "verify", "pull"),
    "Build many images": ("plan", "fleet"),
    "Maintenance": ("cache", "matrix"),
}


class GroupWithSections(TyperGroup):
    """The top-level command, which lists the commands under the headings of COMMAND_SECTIONS."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands), default=0)
        for heading, names in COMMAND_SECTIONS.items():
            if rows := [(name.ljust(width), self.commands[name].short_help) for name in names if name in self.commands]:
                with formatter.section(heading):
                    formatter.write_dl(rows)


class CommandWithSections(TyperCommand):
    """A command that lists each option under its `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for option in self.get_params(ctx):
            sections[getattr(option, "rich_help_panel", None)].append(option.get_help_record(ctx))
        others = sections.pop(None)
        for heading, rows in [*sections.items(), ("Other options", others)]:
            with formatter.section(heading):
                formatter.write_dl(rows)
