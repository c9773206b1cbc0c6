"""The one process that decides: requests, effects, checks, actions and supervision."""
