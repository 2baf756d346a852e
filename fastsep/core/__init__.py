"""What all parts share: errors, names, node sets, columns, requests and `Backend`."""
