"""Finds what is wrong, for `doctor` and `status`."""
