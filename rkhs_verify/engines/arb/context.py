"""Arb's working precision, which is global to the process."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_lock = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Holds Arb at `bits` for this thread, and puts the old precision back."""
    with _lock:
        before = ctx.prec
        ctx.prec = max(2, bits)
        try:
            yield
        finally:
            ctx.prec = before
