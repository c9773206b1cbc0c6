"""How to launch and read each agent CLI."""
