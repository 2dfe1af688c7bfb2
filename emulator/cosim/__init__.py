"""Co-simulation of any clocked design under cocotb: simulators, driver and scoreboard."""
