-- A child before its parent, a cycle, and a table that refers to itself.
CREATE TABLE child (parent TEXT NOT NULL REFERENCES Parent (code) ON DELETE RESTRICT, note);
CREATE TABLE parent (code TEXT, favourite INTEGER REFERENCES pet (id));
CREATE UNIQUE INDEX parent_by_code ON parent (code);
CREATE TABLE pet (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT REFERENCES parent (code), friend REFERENCES pet);
CREATE TABLE unused (id INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE TABLE "odd ""name"" isn't; plain" ("select" REAL, rowid TEXT, "a b" NUMERIC);
CREATE TABLE pairs (value, a TEXT COLLATE NOCASE, b, PRIMARY KEY (b DESC, a COLLATE BINARY)) WITHOUT ROWID;
CREATE TABLE sums (a INTEGER, twice INTEGER AS (a * 2) STORED, next INTEGER AS (a + 1), b ANY) STRICT;
CREATE TABLE anything (value);
CREATE TABLE log (line TEXT);
CREATE INDEX long_lines ON log (length(line)) WHERE line IS NOT NULL;
CREATE VIEW owners AS SELECT code, id FROM parent JOIN pet ON owner = code;

CREATE TRIGGER pets_are_logged AFTER INSERT ON pet
BEGIN
  INSERT INTO log VALUES ('pet; ' || NEW.id);
END;
CREATE TRIGGER values_are_logged BEFORE INSERT ON anything
BEGIN
  INSERT INTO log VALUES (typeof(NEW.value));
END;
CREATE TRIGGER log_is_never_deleted BEFORE DELETE ON log
BEGIN
  SELECT RAISE(ABORT, 'append-only');
END;
CREATE TRIGGER owners_are_not_added INSTEAD OF INSERT ON owners
BEGIN
  SELECT RAISE(ABORT, 'no');
END;

INSERT INTO parent (rowid, code) VALUES (-7, 'p'), (9007199254740993, 'q');
INSERT INTO child VALUES ('q', NULL);
INSERT INTO pet VALUES (1, 'p', 2), (2, 'q', 1), (40, NULL, NULL);
DELETE FROM pet WHERE id = 40;
UPDATE parent SET favourite = 2;
INSERT INTO "odd ""name"" isn't; plain" (_rowid_, "select", rowid, "a b") VALUES (5, 1, '007', 'x'), (3, 0.1, NULL, 2.5);
INSERT INTO pairs VALUES (1, 'a', 1), (2, 'A', 1), (3, 'a', x'00'), (4, '', 1.5), (5, 'a', '1');
INSERT INTO sums (a, b) VALUES (4611686018427387903, '1'), (NULL, 1.0);
INSERT INTO anything VALUES
  (NULL), (''), (x''), (x'00ff'), (0), (1), (1.0), (0.0), (-0.0), (0.1), (0.1 + 0.2), (9e999), (-9e999), (5e-324),
  (1.7976931348623157e308), (9007199254740993), (9223372036854775807), (-9223372036854775808), ('1'), ('t1;x'),
  ('real' || char(10) || 'and literal \n' || char(13, 10)), ('\\ '' " ; --'), ('a' || char(0) || 'b'),
  (char(65279, 129504)), (CAST(x'ff80eda0bd' AS TEXT));
