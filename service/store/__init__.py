"""All that touches Redis: streams, snapshots, cursors and read models."""
