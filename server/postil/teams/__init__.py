"""Team repositories, and promoting a memory to a wider scope."""
