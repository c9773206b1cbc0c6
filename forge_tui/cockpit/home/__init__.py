"""The home screen: roles, what needs the operator, tasks, live panes, and the tabs under them."""
