"""The one flow from inputs to safe outputs, which every front end calls."""
