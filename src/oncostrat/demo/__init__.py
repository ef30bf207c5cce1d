"""The synthetic study, with planted truth."""
