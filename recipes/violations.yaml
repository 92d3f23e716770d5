# The rows that break the dependency search.lhs -> search.rhs, each beside a row that it contradicts.
extends: dependencies
search: violations
budget: {output: 10000000}

example:
  search: {lhs: [postcode], rhs: [city]}
