"""What an expert would write by hand for y'G⁻¹y, in python-flint, mpmath and NumPy."""

import math

import mpmath
import numpy
from flint import arb, arb_mat, ctx, fmpq


def sinc(number, library):
    alpha = number(9) / 4
    height = alpha / library.pi()
    return lambda d: height * library.sinc(alpha * d)


def matern(number, library):
    root = library.sqrt(number(3))

    def kernel(d):
        z = root * abs(d)
        return (1 + z) * library.exp(-z)

    return kernel


def gaussian(number, library):
    return lambda d: library.exp(-d * d / 2)


def arb_script(profile, points, values, digits):
    """Builds G, calls `arb_mat.solve`, and doubles the precision until the digits are there."""
    needed = math.ceil(digits * math.log2(10))
    bits = needed + 33
    while True:
        with ctx.workprec(bits):
            kernel = profile(arb, arb)
            xs = [arb(fmpq(x.numerator, x.denominator)) for x in points]
            y = arb_mat([[arb(fmpq(v.numerator, v.denominator))] for v in values])
            gram = arb_mat([[kernel(a - b) for b in xs] for a in xs])
            try:
                result = (y.transpose() * gram.solve(y))[0, 0]
                if result.rel_accuracy_bits() >= needed:
                    return result.mid().str(digits + 5, radius=False)
            except ZeroDivisionError:
                pass
        bits *= 2


def mpmath_script(profile, points, values, digits):
    """One `lu_solve`, with ten guard digits and no guarantee."""
    with mpmath.workdps(digits + 10):
        kernel = profile(mpmath.mpf, mpmath)
        xs = [mpmath.mpf(x.numerator) / x.denominator for x in points]
        y = mpmath.matrix([mpmath.mpf(v.numerator) / v.denominator for v in values])
        gram = mpmath.matrix([[kernel(a - b) for b in xs] for a in xs])
        return str((y.T * mpmath.lu_solve(gram, y))[0])


class _Floats:
    sqrt, exp = numpy.sqrt, numpy.exp

    @staticmethod
    def pi():
        return math.pi

    @staticmethod
    def sinc(x):
        return numpy.sinc(x / math.pi)


def numpy_script(profile, points, values):
    xs, y = numpy.array(points, float), numpy.array(values, float)
    return float(y @ numpy.linalg.solve(profile(float, _Floats)(xs[:, None] - xs), y))
