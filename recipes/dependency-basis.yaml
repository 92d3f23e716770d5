# The Duquenne-Guigues basis: the fewest functional dependencies from which all others follow.
extends: dependencies
search: dependency-basis
