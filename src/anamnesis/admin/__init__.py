"""Checks a store and its cluster, and says who may reach them."""
