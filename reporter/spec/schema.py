"""The JSON Schema for editors. `python -m reporter.spec.schema` renews the shipped copy."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from reporter.spec.model import Spec

SHIPPED = Path(__file__).with_name("spec.schema.json")


class _ForYaml(GenerateJsonSchema):
    """The loader keeps every scalar as text, but an editor takes `1` and `yes` for other types."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        text = super().str_schema(schema)
        return text if "pattern" in text else text | {"type": ["string", "number", "boolean"]}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_ForYaml)
    return {"$schema": _ForYaml.schema_dialect, **schema, "title": "Validation report spec"}


if __name__ == "__main__":
    SHIPPED.write_text(json.dumps(json_schema(), indent=2) + "\n", encoding="utf-8")
