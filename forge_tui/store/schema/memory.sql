CREATE TABLE memory (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    key TEXT AS (json_extract(body, '$.key')),
    task INTEGER AS (json_extract(body, '$.task_id')),
    pinned INTEGER AS (json_extract(body, '$.pinned')),
    archived INTEGER AS (json_extract(body, '$.archived'))
);
CREATE UNIQUE INDEX memory_key ON memory (key);
CREATE INDEX memory_task ON memory (task);
CREATE INDEX memory_pinned ON memory (pinned, archived);

-- The rowid is the entry's id. `terms` comes from forge_tui/memory/terms.py.
CREATE VIRTUAL TABLE memory_index USING fts5 (terms, tokenize = 'porter unicode61');
