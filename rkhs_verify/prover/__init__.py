"""The prover turns statements into verdicts."""
