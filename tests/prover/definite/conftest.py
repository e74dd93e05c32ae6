import pytest

import rkhs_verify as rv
from rkhs_verify.expressions import scope
from rkhs_verify.expressions.descriptions import Expr
from rkhs_verify.expressions.lowering import Lowering
from rkhs_verify.expressions.terms import INFINITY, num, variable
from rkhs_verify.prover.definite import prove_psd, refute_psd
from rkhs_verify.prover.definite.samples import GramSamples
from rkhs_verify.prover.oracle import ProverOracle
from rkhs_verify.prover.region import Region, Span
from rkhs_verify.prover.values import lowered_object
