"""The mpmath engine: uncertified values by algorithms of its own, as a second opinion."""
