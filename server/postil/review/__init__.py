"""`postil check` and `postil confirm`."""
