"""Creating, checking and recovering a store in its data folder."""
