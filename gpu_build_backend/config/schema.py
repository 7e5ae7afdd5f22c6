"""The JSON schema of [tool.gpu-build]. Run this module to print it."""

from __future__ import annotations

import json

from gpu_build_backend.config.kinds import Schema
from gpu_build_backend.config.model import Module, Project, keys


def _table(*models: type, **extra: Schema) -> Schema:
    properties = {
        key: {"description": each.metadata["description"], **each.metadata["kind"].schema}
        for model in models
        for key, each in keys(model).items()
    }
    return {"type": "object", "additionalProperties": False, "properties": properties | extra}


def schema(tool: str = "gpu-build") -> Schema:
    modules = {
        "description": "The modules to generate, by import name.",
        "type": "object",
        "additionalProperties": _table(Module),
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$id": "urn:gpu-build-backend:settings",
        "title": f"[tool.{tool}]",
        **_table(Project, Module, modules=modules),
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
