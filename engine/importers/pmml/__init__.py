"""A PMML TreeModel."""
