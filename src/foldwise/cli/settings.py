"""A run's settings as a command's options."""

import pkgutil
from collections.abc import Callable
from dataclasses import Field, fields
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from foldwise.options import Option, Settings

_SETTINGS = {setting.name: setting for setting in fields(Settings)}


def with_settings(*names: str) -> Callable[[click.Command], click.Command]:
    """Add the settings named, or all of them. The command receives only those that were typed,
    so that a default does not override contest.toml.
    """

    def add(command: click.Command) -> click.Command:
        assert command.callback is not None
        chosen = [setting for name, setting in _SETTINGS.items() if name in names or not names]
        command.params += map(_click_option, chosen)
        command.callback = partial(_call, command.callback, chosen)
        return command

    return add


class _ListingOption(click.Option):
    """Its help lists a table's keys. The table is imported only when the help is shown."""

    listed_in = ""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        table = pkgutil.resolve_name(f"foldwise.{self.listed_in}")
        self.help = str(self.help).format(", ".join(table))
        return super().get_help_record(ctx)


def _click_option(setting: Field[Any]) -> click.Option:
    option: Option = setting.metadata["option"]
    flag = setting.name.replace("_", "-")
    if option.kind is bool:
        flags = f"--{flag}/--no-{flag}" if setting.default is not False else f"--{flag}"
        return click.Option([flags], is_flag=True, default=setting.default, help=option.help)
    details: dict[str, Any]
    if option.many or option.kind is dict:
        metavar = {int: "N,N,...", float: "N,N,...", dict: "MODEL.SETTING=VALUE"}
        details = {"multiple": True, "help": f"{option.help} Repeatable."}
        details["metavar"] = metavar.get(option.kind, "NAME")
    else:
        kind = str if option.kind is object else option.kind
        details = {"default": setting.default, "show_default": True, "help": option.help}
        details["type"] = click.Choice(option.choices) if option.choices else kind
    if option.listed_in is None:
        return click.Option([f"--{flag}"], **details)
    listing = _ListingOption([f"--{flag}"], **details)
    listing.listed_in = option.listed_in
    return listing


def _call(command: Callable[..., None], settings: list[Field[Any]], /, **values: Any) -> None:
    context = click.get_current_context()
    for setting in settings:
        name, option = setting.name, setting.metadata["option"]
        if context.get_parameter_source(name) is ParameterSource.DEFAULT:
            del values[name]
        elif option.many and option.kind in (int, float):
            try:
                values[name] = [option.kind(n) for text in values[name] for n in text.split(",")]
            except ValueError as error:
                raise click.BadParameter(str(error), param_hint=f"--{name}") from error
    command(**values)
