"""What every layer shares: errors, records, signals, backbone descriptions and file handling."""
