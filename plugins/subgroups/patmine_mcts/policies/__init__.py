"""The policies of chapter 4 of the thesis, one module for each step of an iteration."""
