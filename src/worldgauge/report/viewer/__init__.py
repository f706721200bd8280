"""The viewer: one page with its data, styles and scripts inside, which needs no network."""
