"""Tables and pages that show runs."""
