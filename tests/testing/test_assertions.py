import pytest
from hypothesis import Phase, given, settings

import rkhs_verify as rv
from rkhs_verify import strategies
from rkhs_verify.prover.results import Result
from rkhs_verify.testing import ClaimFailure, assert_holds, assertions


@settings(max_examples=10)
@given(strategies.kernels(max_terms=1), strategies.point_sets(max_size=4))
def test_a_true_claim_passes_under_given(k, X):
    assert_holds(rv.psd(rv.gram(k, X)), expect="proved")


def test_hypothesis_shrinks_a_false_claim():
    @settings(max_examples=200, phases=[Phase.generate, Phase.shrink])
    @given(strategies.point_sets(max_size=4))
    def gram_matrices_are_regular(X):
        assert_holds(rv.pd(rv.gram(rv.Gaussian(1), X)))

    with pytest.raises(ClaimFailure, match="is false") as caught:
        gram_matrices_are_regular()
    assert "X=[Fraction(0,1),Fraction(0,1)]" in "".join("".join(caught.value.__notes__).split())


def test_a_failure_on_a_domain_has_the_witness():
    t = rv.parameter("t")
    assert_holds(t**2 <= t, {t: "[0, 2]"}, assume=t <= 1)
    with pytest.raises(ClaimFailure) as caught:
        assert_holds(t**2 <= t, {t: "[0, 2]"})
    assert 1 < float(rv.evaluate(caught.value.result.witness[t])) <= 2


def test_undecided_never_passes():
    with pytest.raises(ClaimFailure, match="undecided"):
        assert_holds("argmax(lambda t: t^2, -1, 1) == 1")


def test_supported_passes_unless_a_proof_is_expected(monkeypatch):
    # Any real example would stop being one as the prover improves.
    monkeypatch.setattr(assertions, "prove", lambda *_, **__: Result("supported", cases=1, agreement=100))
    assert_holds("1 == 1")
    with pytest.raises(ClaimFailure, match="only supported"):
        assert_holds("1 == 1", expect="proved")


def test_undecided_cannot_be_expected():
    with pytest.raises(rv.InputError, match="expect='undecided'"):
        assert_holds("1 == 1", expect="undecided")
