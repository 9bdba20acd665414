"""The smallest changes to one row that would give it another prediction or action."""
