"""Reads onmt's data sets and models, which are safetensors files."""

import json
from array import array
from pathlib import Path

SPECIAL_TOKENS = ["<blank>", "<unk>", "<s>", "</s>"]


class Archive:
    def __init__(self, path: Path) -> None:
        contents = memoryview(path.read_bytes())
        header_end = 8 + int.from_bytes(contents[:8], "little")
        self._header = json.loads(bytes(contents[8:header_end]))
        self._body = contents[header_end:]

    def raw(self, name: str) -> bytes:
        start, end = self._header[name]["data_offsets"]
        return bytes(self._body[start:end])

    def integers(self, name: str) -> list[int]:
        code = {"I32": "i", "I64": "q"}[self._header[name]["dtype"]]
        return array(code, self.raw(name)).tolist()

    def vocabulary(self, side: str) -> list[str]:
        """The tokens of "source" or "target", in the order of their ids."""
        return SPECIAL_TOKENS + self.raw(f"{side}.vocabulary").decode().split("\n")[:-1]
