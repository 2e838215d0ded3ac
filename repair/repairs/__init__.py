"""What to do about a fault. Each repair is a pure function, and `engine/writing` alone sends its steps."""
