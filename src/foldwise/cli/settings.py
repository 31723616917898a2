"""A run's settings as a command's options."""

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


def _click_option(setting: Field[Any]) -> click.Option:
    option: Option = setting.metadata["option"]
    flag = setting.name.replace("_", "-")
    if option.kind is bool:
        flags = f"--{flag}/--no-{flag}" if setting.default is not False else f"--{flag}"
        return click.Option([flags], is_flag=True, default=setting.default, help=option.help)
    if option.many:
        metavar = "N,N,..." if option.kind in (int, float) else "NAME"
        return click.Option(
            [f"--{flag}"], multiple=True, metavar=metavar, help=f"{option.help} Repeatable."
        )
    kind = click.Choice(option.choices) if option.choices else option.kind
    return click.Option(
        [f"--{flag}"], type=kind, default=setting.default, show_default=True, help=option.help
    )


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
