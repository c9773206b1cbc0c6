CREATE TABLE artifacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    task INTEGER AS (json_extract(body, '$.task_id'))
);
CREATE INDEX artifacts_task ON artifacts (task);
