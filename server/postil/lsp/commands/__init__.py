"""The commands that editors call, one file for each group."""
