"""Trees that other tools made."""
