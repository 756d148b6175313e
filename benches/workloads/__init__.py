"""One module for each family. Its `report(word)` prints the rows whose names contain `word`."""
