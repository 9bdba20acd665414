"""A scikit-learn tree that was saved with skops."""
