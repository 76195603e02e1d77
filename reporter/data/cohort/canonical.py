"""An order of rows, and digests of columns, that depend on content alone."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reporter.data.arrays import ArrowColumn, Rows, chunks_of, to_numpy
from reporter.data.factor import Factor
from reporter.data.parsing.label_rules import level_key

DigestPart = NDArray[Any] | Sequence[str]


def mix(columns: Iterable[NDArray[Any]], size: int) -> NDArray[np.uint64]:
    """A 64-bit key for each row, with the finaliser of SplitMix64 after each column."""
    key = np.zeros(size, np.uint64)
    for column in columns:
        key += column.view(np.uint64) if column.itemsize == 8 else column.astype(np.uint64)
        key += np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            key ^= key >> np.uint64(shift)
            key *= np.uint64(factor)
    return key


def content_order(key: NDArray[np.uint64], tie_breakers: Sequence[NDArray[Any]]) -> Rows:
    """The rows by `key`, and within equal keys by each further column in turn."""
    order = np.argsort(key)
    same = np.diff(key[order]) == 0
    tied = np.append(same, False) | np.append(False, same)
    rows = order[tied]
    order[tied] = rows[np.lexsort([column[rows] for column in [key, *tie_breakers][::-1]])]
    return order


def digest(parts: Iterable[DigestPart]) -> str:
    """Hash the parts with their types and lengths, in the same bytes on every machine."""
    sha = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            values = np.ascontiguousarray(part, part.dtype.newbyteorder("<"))
            sha.update(f"{values.dtype.str}[{len(values)}]".encode())
            sha.update(values.data)
        else:
            sha.update(json.dumps(list(part)).encode())
    return sha.hexdigest()


def factor_parts(factor: Factor) -> list[DigestPart]:
    return [[level_key(level) for level in factor.levels], factor.codes]


def id_parts(ids: ArrowColumn) -> list[DigestPart]:
    if ids.type == pa.int64():
        return [to_numpy(ids, np.int64)]
    lengths = to_numpy(pc.binary_length(ids), np.int32)
    # Concatenating copies the text into one buffer that starts with the first id.
    text = pa.concat_arrays(chunks_of(ids)).buffers()[2]
    return [lengths, np.frombuffer(text, np.uint8, int(lengths.sum()))]
