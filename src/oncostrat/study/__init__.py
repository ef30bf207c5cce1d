"""What a study declares: its config, its patients and its ready tables."""
