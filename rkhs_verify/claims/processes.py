"""One worker process, as its parent sees it."""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, cast

from rkhs_verify.claims.messages import Order, Reply, Share, receive, send

# Not `multiprocessing`: that imports the user's script again, or forks a process that has threads.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from rkhs_verify.claims.worker import main; main(int(sys.argv[1]))"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_START_SECONDS = 120
_KEPT_ERROR_BYTES = 2000


class Died(Exception):
    """The process ended by itself, or something else killed it."""


class Overran(Exception):
    """The process was killed at its deadline."""


class Process:
    def __init__(self) -> None:
        lifeline, self._lifeline = os.pipe()
        posix = sys.platform != "win32"
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(lifeline), *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=(lifeline,) if posix else (),
                # Ctrl-C is for the parent alone, which then ends its workers.
                process_group=0 if posix else None,
                env={**_ONE_THREAD, **os.environ, "PYTHONHASHSEED": "0"},
            )
        finally:
            os.close(lifeline)
        self._ready = False
        self._ending = threading.Lock()
        self._last_words = b""
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._readers = [
            threading.Thread(target=read, daemon=True) for read in (self._listen, self._overhear)
        ]
        for reader in self._readers:
            reader.start()

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def _listen(self) -> None:
        with cast(IO[bytes], self._child.stdout) as stream:
            while (payload := receive(stream)) is not None:
                self._inbox.put(payload)
        self._inbox.put(None)

    def _overhear(self) -> None:
        with cast(IO[bytes], self._child.stderr) as stream:
            for line in stream:
                self._last_words = (self._last_words + line)[-_KEPT_ERROR_BYTES:]

    def wait_until_ready(self) -> None:
        if not self._ready:
            self._next(time.monotonic() + _START_SECONDS)
            self._ready = True

    def ask(self, order: Order, deadline: float, share: Callable[[Share], list[Reply]]) -> Reply:
        """The worker's reply. `share` runs the calls that it hands out on the way."""
        self._send(order)
        while isinstance(message := self._next(deadline), Share):
            self._send(share(message))
        return message

    def _send(self, message: object) -> None:
        try:
            send(cast(IO[bytes], self._child.stdin), message)
        except (OSError, ValueError):
            raise self._death() from None

    def _next(self, deadline: float) -> Reply | Share:
        try:
            payload = self._inbox.get(timeout=min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
        except queue.Empty:
            self.stop()
            raise Overran from None
        if payload is None:
            raise self._death()
        return cast(Reply | Share, pickle.loads(payload))

    def _death(self) -> Died:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(1)
        self.stop()
        status = self._child.returncode
        cause = (signal.strsignal(-status) or "a signal") if status < 0 else f"exit status {status}"
        words = self._last_words.decode(errors="replace").strip().splitlines()
        return Died(f"{cause}: {words[-1][:200]}" if words else cause)

    def stop(self) -> None:
        with self._ending:
            self._child.kill()
            self._child.wait()
            if self._lifeline >= 0:
                os.close(self._lifeline)
                self._lifeline = -1
                with contextlib.suppress(OSError):
                    cast(IO[bytes], self._child.stdin).close()
                for reader in self._readers:
                    reader.join(1)
