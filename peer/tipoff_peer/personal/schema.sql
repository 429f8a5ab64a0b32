CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE contacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB NOT NULL UNIQUE,
    card TEXT NOT NULL,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    -- Someone 'known' was introduced, or is on one of the lists.
    state TEXT NOT NULL DEFAULT 'known' CHECK (state IN ('friend', 'known', 'declined', 'removed')),
    introducer INTEGER,
    -- The progress of the latest head read from them, if there has been one.
    heard INTEGER NOT NULL DEFAULT -1,
    -- The last number given to a letter for them, and the one up to which all of theirs are stored.
    sent INTEGER NOT NULL DEFAULT 0,
    received INTEGER NOT NULL DEFAULT 0,
    -- On this day, their letters are taken up to this number.
    day INTEGER NOT NULL DEFAULT 0,
    allowed INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE lists (
    id INTEGER PRIMARY KEY,
    -- What letters call it, what its owner calls it, and what it is called here.
    ref TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    -- NULL for the user's own lists.
    owner INTEGER,
    state TEXT NOT NULL CHECK (state IN ('invited', 'joined', 'left')),
    -- Here and in members: the number of the owner's letter that last changed the row.
    seq INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE members (
    list INTEGER NOT NULL,
    contact INTEGER NOT NULL,
    present INTEGER NOT NULL,
    seq INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (list, contact)
) WITHOUT ROWID;

CREATE VIEW fellows AS
SELECT lists.id AS list, ref, contact FROM lists
JOIN members ON members.list = lists.id JOIN contacts ON contacts.id = contact
WHERE lists.state = 'joined' AND present AND contacts.state != 'removed';

CREATE TABLE feeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL DEFAULT '',
    fetched REAL NOT NULL DEFAULT 0,
    trouble TEXT
);

CREATE TABLE items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    -- Words, with spaces between them. The sources are those that told of it before the verdict.
    tags TEXT NOT NULL,
    sources TEXT NOT NULL DEFAULT '',
    note TEXT NOT NULL DEFAULT '',
    liked INTEGER,
    judged REAL
);
CREATE INDEX items_by_verdict ON items (judged, liked);

CREATE TABLE tips (
    item INTEGER NOT NULL,
    -- A contact's id, or minus a feed's.
    source INTEGER NOT NULL,
    -- 0 unless it was posted to a list.
    list INTEGER NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    note TEXT NOT NULL,
    tags TEXT NOT NULL,
    arrived REAL NOT NULL,
    unread INTEGER NOT NULL,
    PRIMARY KEY (item, source, list)
) WITHOUT ROWID;
CREATE INDEX unread_tips ON tips (source, arrived, item) WHERE unread;

-- Who has been sent each item, as a JSON array.
CREATE TABLE told (
    item INTEGER NOT NULL,
    list INTEGER NOT NULL,
    contacts TEXT NOT NULL,
    PRIMARY KEY (item, list)
);

-- Letters that their recipient has not acknowledged. They get numbers when they first go out.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    contact INTEGER NOT NULL,
    seq INTEGER,
    -- For a tip: its row in `told`.
    item INTEGER,
    list INTEGER,
    body BLOB NOT NULL
);
CREATE UNIQUE INDEX outbox_in_order ON outbox (contact, seq);

-- Letters that are acknowledged, and wait until their sender is a friend, or a fellow on the list `ref`.
-- Word that someone has left a list has the ref 'parting'.
CREATE TABLE held (
    contact INTEGER NOT NULL,
    ref TEXT NOT NULL,
    seq INTEGER NOT NULL,
    arrived REAL NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (contact, ref, seq)
);

CREATE TABLE dropped (reason TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
