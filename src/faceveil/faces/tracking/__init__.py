"""Finds the faces of a video frame by frame, and joins them into tracks."""
