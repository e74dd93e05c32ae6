"""Shows outcomes: in the terminal, as JSON, as a page and as plots."""
