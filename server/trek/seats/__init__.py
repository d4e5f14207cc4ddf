"""What fills a seat: a house bot, a function, JSON lines or a gRPC stream."""
