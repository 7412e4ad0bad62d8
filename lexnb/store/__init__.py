"""Parameters, studies and run folders."""
