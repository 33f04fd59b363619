"""Finding out what a repository needs, offline and without running its code. `survey.py` has the steps in order."""
