"""Groups beside a reference group, and named summaries of the largest gap among them."""
