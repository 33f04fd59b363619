"""JSON Schemas of the files that people write, for their editors to check and complete."""

from typing import Annotated, Any

from pydantic import WithJsonSchema

from gpuenv.model import Model

# gpuenv reads every value as text, but an editor takes 3.10 or 4090 for a number.
TEXT_OR_NUMBER = {"type": ["string", "number"]}
OptionalText = Annotated[str | None, WithJsonSchema({"type": ["string", "number", "null"]})]


def editor_schema(model: type[Model], title: str) -> dict[str, Any]:
    """Return a model's schema in draft 7, which most editors read, without pydantic's title for each key."""
    schema = model.model_json_schema(ref_template="#/definitions/{model}")
    definitions = schema.pop("$defs", {})
    for definition in (schema, *definitions.values()):
        for field in definition["properties"].values():
            del field["title"]
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "title": title}
    return schema | {"definitions": definitions} if definitions else schema
