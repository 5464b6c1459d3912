"""Finds faces, aligns them and outlines their covers."""
