"""What the test runners of all languages share. It knows no language."""
