"""Claim files: reads them to descriptions, and runs their entries in worker processes."""
