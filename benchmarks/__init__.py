"""Speed, memory and area. `make bench WORKLOAD=NAME` writes build/bench/NAME.json."""
