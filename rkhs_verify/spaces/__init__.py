"""Functions, membership, inner products and projections."""
