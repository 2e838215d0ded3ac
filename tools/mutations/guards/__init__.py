"""Each module has `GUARDS`: by source file and the tests that should notice, a guard's text and what replaces it."""
