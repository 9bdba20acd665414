"""Plots of one node's rows, which cards and the inspector share."""
