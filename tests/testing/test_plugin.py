import subprocess
import sys

import pytest

CLAIMS = """
[[claim]]
name = "true"
that = "1 + 1 == 2"

[[claim]]
name = "false"
for = { t = [1, 2, 3] }
that = "t^2 < 9"

[[value]]
name = "pi"
of = "pi"
printed = "3.14159"
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "proofs").mkdir()
    (tmp_path / "proofs" / "a.toml").write_text(CLAIMS)
    (tmp_path / "ruff.toml").write_text("line-length = 100\n")
    (tmp_path / "pytest.ini").write_text("[pytest]\n")

    def run_pytest(*arguments):
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-v",
            "-p",
            "no:cacheprovider",
            "-p",
            "no:hypothesispytest",
            *arguments,
        ]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run_pytest


def test_each_entry_is_a_test(run):
    result = run("--rkhs-verify")
    assert result.returncode == 1
    for line in (
        "a.toml::true PASSED",
        "a.toml::false FAILED",
        "a.toml::pi PASSED",
        "t = 3",
        "1 failed, 2 passed",
    ):
        assert line in result.stdout


def test_patterns_opt_in_and_bad_input_is_a_collection_error(run, tmp_path):
    (tmp_path / "proofs" / "b.toml").write_text("[[claim]\n")
    result = run("-o", "rkhs_verify_files=proofs/*.toml", "--collect-only")
    assert result.returncode == 2
    assert "3 items / 1 error" in result.stdout
    assert "b.toml: Broken TOML in line 1" in result.stdout
    assert "Traceback" not in result.stdout


def test_a_suite_that_does_not_opt_in_collects_and_imports_nothing(run, tmp_path):
    (tmp_path / "test_modules.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = sorted(name for name in sys.modules if name.startswith('rkhs_verify'))\n"
        "    assert ours == ['rkhs_verify', 'rkhs_verify.testing', 'rkhs_verify.testing.plugin']\n"
    )
    result = run()
    assert result.returncode == 0
    assert "collected 1 item" in result.stdout
