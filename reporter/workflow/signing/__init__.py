"""Signatures on a PDF. Only `examining`, `keys` and `pades` need pyHanko."""
