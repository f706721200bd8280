"""The Agent Player: plays a live world from a plan, by an agent that sees its frames, or both."""
