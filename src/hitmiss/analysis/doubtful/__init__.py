"""Labels that may be wrong, by confident learning."""
