"""Makes and scores the picker's weights. See README.md."""
