"""What the server answers at each address. These run in threads, each with a short connection."""
