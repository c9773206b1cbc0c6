"""`forge-agent`. Standard library only, because agents call it constantly."""
