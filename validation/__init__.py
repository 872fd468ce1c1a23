"""Draws and an exact posterior in, a Report out. Nothing here knows any particular model."""
