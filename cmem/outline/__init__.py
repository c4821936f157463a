"""Source code in layers."""
