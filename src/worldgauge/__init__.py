"""Generate for, score and compare video world models."""
