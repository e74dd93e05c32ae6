import signal
import subprocess
import sys

import psutil
import pytest

FILE = """
[[value]]
name = "first"
of = "1"

[[value]]
name = "endless"
of = "det(gram(Gaussian(1), range(700)))"
digits = 100000
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_results_and_leaves_no_process(number, tmp_path):
    (tmp_path / "a.toml").write_text(FILE)
    with subprocess.Popen(
        [sys.executable, "-m", "rkhs_verify", "check", tmp_path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            assert any(line.endswith("first\n") for line in command.stdout)
            workers = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.send_signal(number)
        errors = command.stderr.read()
    assert command.returncode == 128 + number
    assert "Traceback" not in errors
    assert workers
    assert not any(worker.is_running() for worker in workers)
