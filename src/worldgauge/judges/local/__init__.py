"""A Hugging Face vision-language model in this process, held to the answer's schema."""
