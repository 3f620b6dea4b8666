"""Open a text file, compressed or not."""

import bz2
import codecs
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

OPENERS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": partial(pa.input_stream, compression="gzip"),
    rb"\x28\xb5\x2f\xfd": partial(pa.input_stream, compression="zstd"),
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"": partial(open, mode="rb"),
}
"""A pattern for the first bytes of a file -> what opens it. The first match counts."""


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The file's text, with its line ends as they are and without a byte order mark."""
    with path.open("rb") as file:
        magic = file.read(16)
    opener = next(opener for pattern, opener in OPENERS.items() if re.match(pattern, magic))
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    with io.TextIOWrapper(opener(path), codec, newline="") as text:
        try:
            yield text
        except UnicodeError:
            raise ValueError(
                f"it is not {encoding} text; name its encoding with --encoding, such as cp1252 or utf-16"
            ) from None
        except (EOFError, lzma.LZMAError) as error:
            raise ValueError(f"it is cut short or damaged ({error})") from error
