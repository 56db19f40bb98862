"""Turns Python's values into the words of a command line."""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

Path: TypeAlias = str | os.PathLike[str]
Scalar: TypeAlias = Path | bool | int | float
Value: TypeAlias = Scalar | Sequence[Scalar] | Mapping[str, str] | None


def encoded(texts: Iterable[str], name: str = "texts") -> list[bytes]:
    if isinstance(texts, str):
        raise TypeError(f"{name} must be a list of str. Put a single one in brackets.")
    result = []
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"{name}[{len(result)}] must be str, not {type(text).__name__}.")
        result.append(text.encode())
    return result


def word(name: str, value: object) -> bytes:
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, numbers.Real):
        return str(value).encode()
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    if isinstance(value, str):
        return value.encode(errors="surrogateescape")
    raise TypeError(
        f"{name} takes text, a path, a number or a boolean, not {type(value).__name__}."
    )


def words(name: str, value: Value) -> list[bytes]:
    if value is None:
        return []
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [word(name, item) for item in value]
    return [word(name, value)]


def settings(options: Mapping[str, Value]) -> dict[str, list[bytes]]:
    result = {}
    for name, value in options.items():
        if name == "glossary" and isinstance(value, Mapping):
            if "terms" in options:
                raise TypeError("terms and glossary are both given. Keep one of them.")
            pairs = zip(encoded(value.keys(), name), encoded(value.values(), name), strict=True)
            result["terms"] = [b"\t".join(pair) for pair in pairs]
        else:
            result[name.removesuffix("_")] = words(name, value)  # As in continue_.
    return result
