"""The private tmux server that holds the roles' panes."""
