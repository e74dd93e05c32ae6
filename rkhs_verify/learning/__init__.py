"""Estimators and the lecture's methods, as descriptions."""
