"""The search for counterexamples: candidates are proposed, made exact, checked rigorously, and shrunk."""
