"""Whether each player's camera answers that player's keys, alone and as the other's does."""
