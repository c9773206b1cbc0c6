"""The kinds of alert that the front ends treat specially. They are stored, so none may be renamed."""

CONFIG = "config"
FAILED_MAIL = "mail"
DATABASE = "database"
TRIGGER_CAP = "daily-cap"
TRIGGER_HOST = "trigger"
NETWORK = "network"
"""The fence refused a host, which is the alert's subject."""
