"""The public functions, sweeps and the command line."""
