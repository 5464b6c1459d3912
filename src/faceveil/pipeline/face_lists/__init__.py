"""Faces that users supply: our own editable list, COCO JSON and CSV."""
