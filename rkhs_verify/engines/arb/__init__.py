"""The Arb engine: rigorous enclosures. Only this package imports flint."""
