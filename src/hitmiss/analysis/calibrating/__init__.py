"""Whether to recalibrate, and by which map."""
