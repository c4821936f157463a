"""What is kept on purpose."""
