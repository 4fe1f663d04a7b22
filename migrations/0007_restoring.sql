-- Set in the copy that a restore uploads, and cleared once every store is replaced.
ALTER TABLE installation ADD is_restoring INTEGER NOT NULL DEFAULT 0;
