"""What gives each operator its state."""
