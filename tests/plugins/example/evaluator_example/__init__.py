"""An example plugin: a language, an edit format and a suite layout."""
