"""Jinja pages, macros and style sheets."""
