"""The methods, attributes and operators of `pk.ndarray`."""
