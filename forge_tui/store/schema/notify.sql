CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    key TEXT AS (json_extract(body, '$.key'))
);
CREATE UNIQUE INDEX notices_key ON notices (key);

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL,
    notice INTEGER AS (json_extract(body, '$.notice')),
    destination TEXT AS (json_extract(body, '$.destination')),
    state TEXT AS (json_extract(body, '$.state'))
);
CREATE UNIQUE INDEX deliveries_notice ON deliveries (notice, destination);
CREATE INDEX deliveries_state ON deliveries (state, destination);
