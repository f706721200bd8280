"""Vision-language judges: text, images and video in, a validated typed answer out."""
