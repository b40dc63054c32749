"""Towers, reports and progress as a terminal shows them."""
