"""Pure functions from a subject and a snapshot to faults. No I/O, clock, client or logging."""
