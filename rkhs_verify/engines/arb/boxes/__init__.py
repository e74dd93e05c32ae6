"""Enclosures of terms over boxes of parameters: intervals, Taylor models and exact polynomials."""
