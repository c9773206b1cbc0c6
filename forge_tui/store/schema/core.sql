-- A record is JSON in `body`. The columns beside it are derived, for queries.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    role TEXT,
    task TEXT,
    task_id INTEGER,
    sha TEXT,
    text TEXT NOT NULL,
    data TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX audit_task ON audit (task_id);
CREATE INDEX audit_kind ON audit (kind);

CREATE TABLE packs (id INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL UNIQUE, body TEXT NOT NULL);

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    name TEXT AS (json_extract(body, '$.name')),
    slug TEXT AS (json_extract(body, '$.slug')),
    leader INTEGER AS (json_extract(body, '$.leader')),
    ended REAL AS (json_extract(body, '$.ended'))
);
CREATE INDEX tasks_name ON tasks (name);
CREATE UNIQUE INDEX tasks_slug ON tasks (slug);
CREATE INDEX tasks_leader ON tasks (leader);
CREATE INDEX tasks_ended ON tasks (ended);

CREATE TABLE mail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    role TEXT AS (json_extract(body, '$.role')),
    box TEXT AS (json_extract(body, '$.box')),
    task INTEGER AS (json_extract(body, '$.task'))
);
CREATE INDEX mail_box ON mail (box, role);
CREATE INDEX mail_task ON mail (task);

CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    role TEXT AS (json_extract(body, '$.role')),
    task INTEGER AS (json_extract(body, '$.task')),
    closed REAL AS (json_extract(body, '$.closed'))
);
CREATE INDEX assignments_role ON assignments (role);
CREATE INDEX assignments_task ON assignments (task);
CREATE INDEX assignments_closed ON assignments (closed);

CREATE TABLE gates (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    task INTEGER AS (json_extract(body, '$.task')),
    state TEXT AS (json_extract(body, '$.state'))
);
CREATE INDEX gates_state ON gates (state);
CREATE INDEX gates_task ON gates (task);

CREATE TABLE seats (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    name TEXT AS (json_extract(body, '$.name'))
);
CREATE UNIQUE INDEX seats_name ON seats (name);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    kind TEXT AS (json_extract(body, '$.kind')),
    subject TEXT AS (json_extract(body, '$.subject')),
    resolved REAL AS (json_extract(body, '$.resolved'))
);
CREATE INDEX alerts_open ON alerts (resolved, kind, subject);

CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    task INTEGER AS (json_extract(body, '$.task'))
);
CREATE INDEX measurements_task ON measurements (task);

CREATE TABLE replies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    role TEXT AS (json_extract(body, '$.role')),
    request TEXT AS (json_extract(body, '$.request'))
);
CREATE UNIQUE INDEX replies_request ON replies (role, request);

CREATE TABLE effects (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL);
CREATE TABLE processes (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL);
