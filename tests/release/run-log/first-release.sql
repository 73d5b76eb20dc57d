BEGIN TRANSACTION;
CREATE TABLE labelled_accesses (place TEXT, memory TEXT, label TEXT, time REAL);
CREATE TABLE runs (place TEXT, memory TEXT, state TEXT, PRIMARY KEY (place, memory));
INSERT INTO "runs" VALUES('c5305f44b91d7030','project:playbooks/move','{"started": "2026-12-25T15:51:41Z", "params": {"QUEUE": "mail", "API_TOKEN": "made-up-word"}, "states": {"dc3b5bd392d8e45b": "done", "3426b6902f075760": "done", "7de81e277c8dd9bc": "done"}, "finished": null, "folder": "."}');
INSERT INTO "runs" VALUES('c5305f44b91d7030','project:playbooks/headed','{"started": "2026-12-25T15:51:42Z", "params": {}, "states": {"dc3b5bd392d8e45b": "done"}, "finished": null, "folder": "."}');
CREATE TABLE usage (
    place TEXT, memory TEXT, accesses INTEGER DEFAULT 0, last_access REAL,
    helpful INTEGER DEFAULT 0, unhelpful INTEGER DEFAULT 0, PRIMARY KEY (place, memory)) WITHOUT ROWID;
COMMIT;
PRAGMA user_version = 1;
