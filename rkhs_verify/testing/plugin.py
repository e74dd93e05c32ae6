"""The pytest plugin. Every suite loads this module, so it imports nothing more until it is asked to."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rkhs-verify")
    group.addoption(
        "--rkhs-verify",
        action="store_true",
        help="collect every *.toml with a claim, value or plot as a claim file, one test an entry",
    )
    parser.addini("rkhs_verify_files", "glob patterns of claim files to collect, one test an entry", "args")
    parser.addini("rkhs_verify_timeout", "seconds for each entry of a claim file (default 60)", default="60")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--rkhs-verify") or config.getini("rkhs_verify_files"):
        config.pluginmanager.import_plugin("rkhs_verify.testing.collection")
