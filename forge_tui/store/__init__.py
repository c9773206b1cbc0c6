"""The SQLite database: tasks, mail, gates, roles and the audit log."""
