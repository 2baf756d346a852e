"""What all backends share: query records, requests, the checks of rows, and `Backend` itself."""
