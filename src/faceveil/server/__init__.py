"""The HTTP interface and the review page."""
