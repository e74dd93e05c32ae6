"""What a worker process and its parent say to each other."""

from __future__ import annotations

import pickle
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Call:
    """Work for a worker: a function named as `module:name`, so that the parent need not import it."""

    function: str | Callable[..., Any]
    arguments: tuple[Any, ...]
    spreads: bool = False
    """Whether the function gets a parallel map as its last argument."""


@dataclass(frozen=True)
class Reply:
    value: Any = None
    error: Exception | None = None
    warnings: tuple[str, ...] = ()

    def result(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.value


@dataclass(frozen=True)
class Order:
    call: Call
    seconds: float


@dataclass(frozen=True)
class Share:
    """A worker asks for these calls to be run side by side. The answer is a list of replies."""

    calls: list[Call]
    seconds: float


def send(stream: IO[bytes], message: object) -> None:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    stream.write(_LENGTH.pack(len(payload)))
    stream.write(payload)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next pickled message, or None if the other side has gone."""
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        return None
    (length,) = _LENGTH.unpack(header)
    payload = stream.read(length)
    return payload if len(payload) == length else None
