"""Turns settings into objects, and offers them as the Python interface."""
