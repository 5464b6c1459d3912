"""Turns files into pixels and back. Nothing passes from input to output unless it is listed."""
