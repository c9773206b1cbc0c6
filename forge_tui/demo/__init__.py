"""A pack at work with no account: scripted agents, and everything else real."""
