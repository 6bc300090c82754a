"""Cases, results, identities and the protocol's messages, as frozen values."""
