"""Declaring options once, as the fields of a dataclass, for commands that receive them as one value."""

import dataclasses
import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import TYPE_CHECKING, Any, get_args

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Command = Callable[..., None]


def expand_groups(*, without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Decorate a command so that Typer sees an option for each field of its dataclass parameters.

    The fields named in `without` get no option, and keep their defaults.
    """

    def decorate(command: _Command) -> _Command:
        parameters: list[inspect.Parameter] = []
        groups: dict[str, Any] = {}
        for name, parameter in inspect.signature(command).parameters.items():
            if dataclasses.is_dataclass(parameter.annotation):
                groups[name] = parameter.annotation
                parameters += (
                    parameter.replace(name=field.name, default=field.default, annotation=field.type)
                    for field in dataclasses.fields(parameter.annotation)
                    if field.name not in without
                )
            else:
                parameters.append(parameter)
        signature = inspect.Signature(parameters)

        @wraps(command)
        def expanded(*args: Any, **kwargs: Any) -> None:
            values = signature.bind(*args, **kwargs).arguments
            for name, group in groups.items():
                fields = [field.name for field in dataclasses.fields(group) if field.name in values]
                values[name] = group(**{field: values.pop(field) for field in fields})
            command(**values)

        vars(expanded)["__signature__"] = signature
        expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return expanded

    return decorate


def flags_given(group: "DataclassInstance", among: Collection[str]) -> list[str]:
    """Return the flags of those fields that the user has set."""
    fields = (field for field in dataclasses.fields(group) if field.name in among and getattr(group, field.name))
    # Inside Annotated, Typer keeps an option's first flag in `default`.
    return [get_args(field.type)[1].default for field in fields]
