"""What this machine notes of open runs, due work and faults. It holds no conversation text."""
