"""Results as text, Markdown, HTML and plots. Nothing here decides a number."""
