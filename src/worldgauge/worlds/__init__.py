"""World models that make videos."""
