"""How good an alignment is: signals, verdict and local confidence."""
