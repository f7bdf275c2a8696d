"""libFuzzer targets for the parsers written here, and the campaigns that run them."""
