"""Vision-language judges: providers, validated answers and budgets."""
