"""The stages joined up, for pytest and the commands alike: setting a run up, and trying one case."""
