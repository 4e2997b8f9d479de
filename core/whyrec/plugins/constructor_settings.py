"""A class's settings, read from the arguments of its constructor."""

from contextlib import suppress
from inspect import Parameter, signature
from typing import Any

from pydantic import Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo

from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import ModelError

# Arguments of `train`, which could not also be settings. A class's `seed` is given the run's.
_OF_TRAIN = ("dataset", "model", "seed", "device", "force", "scheduler", "progress")


def constructor_arguments(kind: type) -> dict[str, Parameter]:
    found = signature(kind).parameters
    # An annotation that is text may name something which only a type checker imports.
    with suppress(NameError):
        found = signature(kind, eval_str=True).parameters
    return {name: one for name, one in found.items() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}


def settings_from_constructor(name: str, kind: type) -> type[ProtocolSettings]:
    """Make a plugin's settings: the protocol's, and each argument that defaults to a number, flag or text."""
    fields: dict[str, Any] = {}
    for key, argument in constructor_arguments(kind).items():
        if argument.default is argument.empty and key != "seed":
            raise ModelError(f"Model {name!r} needs a default for {key!r} in its __init__.")
        if key in ProtocolSettings.model_fields or hasattr(ProtocolSettings, key):
            raise ModelError(f"Model {name!r} takes {key!r}, which is one of whyrec's own names. Rename it.")
        if key in _OF_TRAIN or key.startswith("_") or type(argument.default) not in (bool, int, float, str):
            continue
        hint = argument.annotation
        hint = type(argument.default) if hint is argument.empty or isinstance(hint, str) else hint
        words = FieldInfo.from_annotation(hint).description or key.replace("_", " ").capitalize()
        fields[key] = (hint, Field(argument.default, description=words))
    try:
        schema = create_model("PluggedSettings", __base__=ProtocolSettings, **fields)
        schema.model_validate({})
    except (PydanticUserError, ValidationError) as error:
        raise ModelError(
            f"Model {name!r} has a default in its __init__ that does not fit its annotation. Mend either."
        ) from error
    return schema
