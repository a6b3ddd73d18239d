-- What only the directory's log holds.
INSERT INTO wallet (wei) VALUES (-1e77), (7);
