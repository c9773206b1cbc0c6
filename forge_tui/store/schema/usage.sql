-- One row for each call to a model. `task` is 0 outside any task; `dollars` is NULL without a price.
CREATE TABLE requests (
    role TEXT NOT NULL,
    id TEXT NOT NULL,
    task INTEGER NOT NULL,
    time REAL NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    output INTEGER NOT NULL,
    dollars REAL,
    PRIMARY KEY (role, id)
);
CREATE INDEX requests_time ON requests (time);

-- Running sums, kept by the triggers below, so that reading them never grows with the history.
-- Task -1 holds a role's sum over all tasks.
CREATE TABLE spent (
    task INTEGER NOT NULL,
    role TEXT NOT NULL,
    input INTEGER NOT NULL DEFAULT 0,
    cache_write INTEGER NOT NULL DEFAULT 0,
    cache_read INTEGER NOT NULL DEFAULT 0,
    output INTEGER NOT NULL DEFAULT 0,
    requests INTEGER NOT NULL DEFAULT 0,
    priced INTEGER NOT NULL DEFAULT 0,
    dollars REAL NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (task, role)
) WITHOUT ROWID;
CREATE INDEX spent_unmetered ON spent (role) WHERE requests = 0;

CREATE TRIGGER request_added AFTER INSERT ON requests BEGIN
    INSERT INTO spent (task, role) VALUES (new.task, new.role), (-1, new.role) ON CONFLICT DO NOTHING;
    UPDATE spent SET
        input = input + new.input,
        cache_write = cache_write + new.cache_write + new.cache_write_1h,
        cache_read = cache_read + new.cache_read,
        output = output + new.output,
        requests = requests + 1,
        priced = priced + (new.dollars IS NOT NULL),
        dollars = dollars + coalesce(new.dollars, 0)
    WHERE task IN (new.task, -1) AND role = new.role;
END;

CREATE TRIGGER request_revised AFTER UPDATE ON requests BEGIN
    UPDATE spent SET
        input = input + new.input - old.input,
        cache_write = cache_write + new.cache_write + new.cache_write_1h - old.cache_write - old.cache_write_1h,
        cache_read = cache_read + new.cache_read - old.cache_read,
        output = output + new.output - old.output,
        priced = priced + (new.dollars IS NOT NULL) - (old.dollars IS NOT NULL),
        dollars = dollars + coalesce(new.dollars, 0) - coalesce(old.dollars, 0)
    WHERE task IN (new.task, -1) AND role = new.role;
END;

CREATE TRIGGER assignment_opened AFTER INSERT ON assignments WHEN new.task IS NOT NULL BEGIN
    INSERT INTO spent (task, role) VALUES (new.task, new.role), (-1, new.role) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER assignment_closed AFTER UPDATE ON assignments
WHEN old.closed IS NULL AND new.closed IS NOT NULL AND new.task IS NOT NULL BEGIN
    UPDATE spent SET seconds = seconds + max(0, new.closed - json_extract(new.body, '$.opened'))
    WHERE task IN (new.task, -1) AND role = new.role;
END;

-- From each of these moments on, a role's requests are for that task.
CREATE TABLE turns (role TEXT NOT NULL, time REAL NOT NULL, task INTEGER NOT NULL);
CREATE INDEX turns_role ON turns (role, time);

CREATE TRIGGER assignment_turn AFTER INSERT ON assignments BEGIN
    INSERT INTO turns VALUES (new.role, json_extract(new.body, '$.opened'), coalesce(new.task, 0));
END;
