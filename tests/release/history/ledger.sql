CREATE TABLE usage (
    place TEXT, memory TEXT, accesses INTEGER DEFAULT 0, last_access REAL,
    helpful INTEGER DEFAULT 0, unhelpful INTEGER DEFAULT 0, PRIMARY KEY (place, memory)) WITHOUT ROWID;
CREATE TABLE labelled_accesses (place TEXT, memory TEXT, label TEXT, time REAL);
CREATE TABLE runs (place TEXT, memory TEXT, state TEXT, PRIMARY KEY (place, memory));
CREATE TABLE dismissed (place TEXT, subject TEXT, PRIMARY KEY (place, subject));
INSERT INTO dismissed VALUES ('PROJECT', 'git:COMMIT');
PRAGMA user_version = 1;
