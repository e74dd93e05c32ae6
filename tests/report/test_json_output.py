import json
from pathlib import Path

from rkhs_verify.claims.entries import Options
from rkhs_verify.claims.outcomes import ClaimOutcome, Report, unsettled
from rkhs_verify.claims.reading import read_document
from rkhs_verify.claims.running import run_entry
from rkhs_verify.prover.results import Result
from rkhs_verify.report.json_output import json_text


def entry(kind, **table):
    return read_document({kind: [{"name": "n", **table}]}, "a.toml", Path()).entries[0]


def printed(outcome):
    (result,) = json.loads(json_text(Report([outcome])))["results"]
    assert (result["file"], result["name"]) == ("a.toml", "n")
    return result


def test_a_matrix_is_nested_strings_with_radii_of_the_same_shape():
    value = entry("value", of="[[1/2, pi]]", digits=3)
    result = printed(run_entry(value, Options()))
    assert (result["value"], result["radius"]) == ([["0.5", "3.14"]], [["0", "2e-3"]])
    assert (result["verdict"], result["exact"], result["ok"]) == (None, None, True)
    result = printed(run_entry(value, Options(engine="mpmath")))
    assert (result["radius"], result["certified"]) == (None, False)


def test_a_kernel_that_is_not_symmetric_has_a_pair():
    result = printed(run_entry(entry("claim", that="psd(Kernel(lambda x, y: x))"), Options()))
    first, second = result["certificate"]["pair"]
    assert first != second
    assert result["witness"] == {}


def test_supported_has_its_cases_and_undecided_its_reason():
    claim = entry("claim", that="1 < 2")
    found = Result("supported", cases=7, agreement=60)
    result = printed(ClaimOutcome(entry=claim, ok=True, verdict="supported", result=found))
    assert (result["cases"], result["agreement"]) == (7, 60)
    result = printed(unsettled(claim, "Why."))
    assert (result["verdict"], result["reason"], result["ok"]) == ("undecided", "Why.", False)
