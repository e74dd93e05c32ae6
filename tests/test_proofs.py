from pathlib import Path

import pytest

import rkhs_verify as rv

FILES = sorted((Path(__file__).parent.parent / "proofs").glob("*.toml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_shipped_claims_meet_their_expectations_with_both_engines(path):
    report = rv.check(path, cross_check=True)
    assert len(report) > 0
    assert [(result.name, result.reason) for result in report if not result.ok] == []
