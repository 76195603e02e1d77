"""The spec: its model and its strict YAML loader."""
