"""Git hosts and remotes. Every call blocks, has a deadline and is safe to repeat; the caller retries."""
