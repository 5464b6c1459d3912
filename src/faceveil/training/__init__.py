"""Recipes for the networks that ship with faceveil."""
