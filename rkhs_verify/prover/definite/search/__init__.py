"""The search for a witness. It proposes points, and only exact certification accepts them."""
