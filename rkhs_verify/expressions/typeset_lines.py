"""A verdict with its evidence, as the LaTeX that a notebook shows."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from rkhs_verify.expressions.descriptions import Expr
from rkhs_verify.expressions.typeset import typeset, typeset_formula
from rkhs_verify.expressions.typeset_boxes import latex, latex_text, numbers, token
from rkhs_verify.expressions.typeset_words import name_box


def verdict_latex(
    verdict: str,
    statement: Expr | None,
    *,
    domains: Mapping[str, str],
    formulas: Mapping[str, str],
    sides: Mapping[str, Any],
    remarks: Iterable[str],
) -> str:
    """`formulas` are the values at a witness, and `sides` are decimals or lists of them."""
    lines = [(rf"\textbf{{{verdict}}}", "" if statement is None else latex(typeset(statement, domains)))]
    lines += [
        (latex_text("for"), rf"{latex(name_box(name))} \in {_text(domain)}")
        for name, domain in domains.items()
    ]
    lines += [
        (latex_text("witness"), f"{latex(name_box(name))} = {latex(typeset_formula(value))}")
        for name, value in formulas.items()
    ]
    lines += [(latex_text(side), latex(numbers(value))) for side, value in sides.items() if value is not None]
    lines += [("", _text(line)) for remark in remarks for line in textwrap.wrap(remark, 90)]
    return (
        r"$\begin{array}{ll} "
        + r" \\ ".join(f"{{{left}}} & {right}" for left, right in lines)
        + r" \end{array}$"
    )


def _text(text: str) -> str:
    return latex(token("text", text))
