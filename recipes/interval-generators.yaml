# The widest boxes around each closed interval pattern. See docs/intervals.md.
extends: intervals
search: generators
