# All minimal keys: the least sets of columns that tell every row from the others.
extends: dependencies
search: keys
