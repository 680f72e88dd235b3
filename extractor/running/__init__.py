"""Gets the facts of all the units of a run: in workers, within deadlines, or on a cluster."""
