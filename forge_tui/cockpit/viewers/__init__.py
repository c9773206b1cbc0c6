"""Ways to read what a task produced: Markdown, code, diffs, logs and images."""
