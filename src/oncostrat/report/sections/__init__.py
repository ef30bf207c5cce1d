"""The parts of the report, each made from the result files of one stage."""
